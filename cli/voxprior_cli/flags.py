"""A kind of job's arguments and flags, from its row in the table of kinds."""

from collections.abc import Callable, Iterable, Iterator
from inspect import Parameter, Signature
from pathlib import Path
from typing import Annotated, Any, get_origin

import typer
from pydantic import BaseModel

from voxprior.jobs.kinds import SAMPLES, Kind
from voxprior.options import AudioFormat, Delivery
from voxprior_cli.common import Csv, Json, Recordings, Server

Flag = tuple[str, Any, Any]  # its name, type and default
Out = Annotated[
    Path, typer.Option("-o", "--output", metavar="OUT", help="A file, a folder, or - for output.")
]
Format = Annotated[
    AudioFormat | None,
    typer.Option(help="Default: OUT's ending, or wav. `same` keeps the container and its video."),
]
Plot = Annotated[
    Path | None, typer.Option(metavar="FILE.png", help="Draw the result. A folder, for many files.")
]
Rttm = Annotated[Path | None, typer.Option(metavar="FILE.rttm", help="Save the segments.")]
Clips = Annotated[
    Path | None, typer.Option(metavar="FOLDER", help="Save each talker alone, to hear or to enrol.")
]


def flags_of(kind: Kind) -> Iterator[Flag]:
    yield from fields_of(kind.speakers)
    yield "sources", Recordings, Parameter.empty
    if kind.makes_audio:
        yield from [("output", Out, Parameter.empty), ("format", Format, None)]
        yield from (flag for flag in fields_of(Delivery) if flag[0] != "format")
    yield from fields_of(kind.options)
    for name in kind.samples:
        option = typer.Option(exists=True, dir_okay=False, help=SAMPLES[name])
        yield name, Annotated[Path | None, option], None
    optional = [
        ("rttm", Rttm, "segments" in kind.result.model_fields),
        ("clips", Clips, kind.finds_talkers),
        ("server", Server, kind.speakers.model_fields),
    ]
    yield from ((name, annotation, None) for name, annotation, wanted in optional if wanted)
    yield from [("plot", Plot, None), ("csv", Csv, None), ("json", Json, False)]


def fields_of(model: type[BaseModel], *, as_options: bool = False) -> Iterator[Flag]:
    """Those that are required become arguments, unless `as_options`."""
    for name, field in model.model_fields.items():
        kind: Any = field.annotation
        kind = str | None if name in ("speaker", "keep") and not field.is_required() else kind
        if field.is_required() and not as_options:
            argument = typer.Argument(metavar=name.upper(), help=field.description)
            yield name, Annotated[kind, argument], Parameter.empty
        elif get_origin(kind) is list:
            flag = "--" + name.replace("_", "-")
            option = typer.Option(flag[:-1], flag, help=f"{field.description} Repeat it for each.")
            yield name, Annotated[list[str] | None, option], None
        else:
            default = Parameter.empty if field.is_required() else field.default
            yield name, Annotated[kind, typer.Option(help=field.description)], default


def command_of(run: Callable[..., None], flags: Iterable[Flag]) -> Callable[..., None]:
    def command(**values: Any) -> None:
        run(**values)

    command.__annotations__ = {}  # Typer would prefer them to the signature
    command.__signature__ = Signature(  # type: ignore[attr-defined]
        [
            Parameter(name, Parameter.KEYWORD_ONLY, annotation=annotation, default=default)
            for name, annotation, default in flags
        ]
    )
    return command
