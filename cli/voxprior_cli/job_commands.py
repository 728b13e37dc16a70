"""A command for each kind of job. One that needs enrolled speakers goes through a server."""

from collections.abc import Callable, Iterator
from inspect import Parameter, Signature
from pathlib import Path
from typing import Annotated, Any, get_origin

import typer
from pydantic import BaseModel

from voxprior.jobs.kinds import KINDS, Kind
from voxprior.options import AudioFormat, parse
from voxprior_cli import report
from voxprior_cli.common import AudioFile, Exit, Json, Server, connect, given
from voxprior_cli.files import refuse_overwrite

app = typer.Typer()
DECISIONS = {
    "unknown": Exit.NO_MATCH,
    "rejected": Exit.NO_MATCH,
    "not_enough_speech": Exit.NOT_ENOUGH_SPEECH,
}
In = Annotated[Path, typer.Argument(metavar="IN", exists=True, help="A file or a folder.")]
Out = Annotated[Path, typer.Option("-o", "--output", metavar="OUT", help="A file or a folder.")]
Format = Annotated[AudioFormat | None, typer.Option(help="Default: OUT's ending, or wav.")]
Noise = Annotated[
    Path | None, typer.Option(exists=True, dir_okay=False, help="A clip of the noise alone.")
]
Plot = Annotated[Path | None, typer.Option(metavar="FILE.png", help="Draw the result.")]
Rttm = Annotated[Path | None, typer.Option(metavar="FILE.rttm", help="Save the segments.")]


def _parameters(kind: Kind) -> Iterator[tuple[str, Any, Any]]:
    """Each one's name, type and default."""
    if kind.speakers.required:
        yield from _fields(kind.speakers)
        yield "server", Server, None
    yield "source", In if kind.makes_audio else AudioFile, Parameter.empty
    if kind.makes_audio:
        yield from [("output", Out, Parameter.empty), ("format", Format, None)]
    yield from _fields(kind.options)
    if kind.takes_noise:
        yield "noise", Noise, None
    if "segments" in kind.result.model_fields:
        yield "rttm", Rttm, None
    yield from [("plot", Plot, None), ("json", Json, False)]


def _fields(model: type[BaseModel]) -> Iterator[tuple[str, Any, Any]]:
    for name, field in model.model_fields.items():
        kind: Any = field.annotation
        if field.is_required():
            argument = typer.Argument(metavar=name.upper(), help=field.description)
            yield name, Annotated[kind, argument], Parameter.empty
        elif get_origin(kind) is list:
            flag = "--" + name.removesuffix("s").replace("_", "-")
            option = typer.Option(flag, help=f"{field.description} Repeat it for each.")
            yield name, Annotated[list[str] | None, option], None
        else:
            yield name, Annotated[kind, typer.Option(help=field.description)], field.default


def _command(kind: Kind) -> Callable[..., None]:
    def command(source: Path, json: bool, **values: Any) -> None:
        chosen = {name: values.pop(name) for name in kind.options.model_fields}
        options, values = parse(kind.options, chosen), given(**values)
        if kind.speakers.required:
            result = _on_server(kind, source, **chosen, **values)
        elif source.is_dir():
            from voxprior_cli.folders import run_folder

            return run_folder(kind, source, options, json, **values)
        else:
            from voxprior_cli.local import run_file

            with report.progress_bar("Working") as progress:
                result = run_file(kind, source, options, progress=progress, **values)
        report.show(result, json)
        raise typer.Exit(DECISIONS.get(getattr(result, "decision", ""), 0))

    command.__annotations__ = {}  # Typer would prefer them to the signature
    command.__signature__ = Signature(  # type: ignore[attr-defined]
        [
            Parameter(name, Parameter.KEYWORD_ONLY, annotation=annotation, default=default)
            for name, annotation, default in _parameters(kind)
        ]
    )
    return command


def _on_server(kind: Kind, source: Path, server: str | None = None, **fields: Any) -> Any:
    saved: dict[str, Path] = {part: fields.pop(part) for part in ("plot", "rttm") if part in fields}
    saved |= {"audio": fields.pop("output")} if kind.makes_audio else {}
    refuse_overwrite(saved.values(), [source, fields.get("noise")])
    with connect(server) as client:
        done = client.run(kind.name, source, **fields)
        for part, path in saved.items():
            client.download(done.id, part, path)
    return done.result


for _kind in KINDS.values():
    app.command(_kind.name, help=_kind.help)(_command(_kind))
