"""Commands that talk to a running service."""

import json as jsonlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from voxprior.options import IdentifyMethod
from voxprior_cli import report
from voxprior_cli.common import AudioFile, Channel, Exit, Json, Plot, refuse_overwrite

if TYPE_CHECKING:
    from voxprior_cli.client import Client, Done

app = typer.Typer()
Server = Annotated[
    str | None,
    typer.Option(metavar="URL", help="Default: VOXPRIOR_SERVER, or http://127.0.0.1:8000."),
]
Id = Annotated[str, typer.Argument(metavar="ID")]
Threshold = Annotated[float | None, typer.Option(help="A log-likelihood ratio.")]
DECISIONS = {
    "unknown": Exit.NO_MATCH,
    "rejected": Exit.NO_MATCH,
    "not_enough_speech": Exit.NOT_ENOUGH_SPEECH,
}


@app.command()
def enrol(
    id: Id,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", exists=True, dir_okay=False)],
    name: Annotated[str | None, typer.Option(help="Free text, kept with the speaker.")] = None,
    channel: Channel = None,
    server: Server = None,
    json: Json = False,
) -> None:
    """Create a speaker from recordings of them, or add to one."""
    with _connect(server) as client:
        result = client.enrol(id, files, name=name, channel=channel).result
    report.show(result, json)
    if not json:
        report.show_speakers([result])


@app.command()
def identify(
    file: AudioFile,
    candidate: Annotated[
        list[str] | None, typer.Option(help="Look only for these; repeat it.")
    ] = None,
    method: IdentifyMethod | None = None,
    threshold: Threshold = None,
    top: int | None = None,
    rttm: Annotated[
        Path | None, typer.Option(metavar="FILE.rttm", help="Save who spoke when.")
    ] = None,
    channel: Channel = None,
    server: Server = None,
    json: Json = False,
    plot: Plot = None,
) -> None:
    """Say which enrolled speakers talk, and when."""
    refuse_overwrite([plot, rttm], [file])
    with _connect(server) as client:
        done = client.identify(
            file, candidates=candidate, method=method, threshold=threshold, top=top, channel=channel
        )
        _download(client, done, plot=plot, rttm=rttm)
    _decide(done, json)


@app.command()
def verify(
    id: Id,
    file: AudioFile,
    threshold: Threshold = None,
    channel: Channel = None,
    server: Server = None,
    json: Json = False,
    plot: Plot = None,
) -> None:
    """Check that a recording is of one enrolled speaker."""
    refuse_overwrite([plot], [file])
    with _connect(server) as client:
        done = client.verify(id, file, threshold=threshold, channel=channel)
        _download(client, done, plot=plot)
    _decide(done, json)


@app.command()
def speakers(server: Server = None, json: Json = False) -> None:
    """List the enrolled speakers."""
    with _connect(server) as client:
        found = list(client.speakers())
    if json:
        print(jsonlib.dumps([speaker.model_dump(mode="json") for speaker in found], indent=2))
    else:
        report.show_speakers(found)


@app.command()
def forget(
    id: Id,
    enrolment: Annotated[str | None, typer.Option(help="Drop only this enrolment.")] = None,
    server: Server = None,
) -> None:
    """Erase a speaker with their speech, or one of their enrolments."""
    with _connect(server) as client:
        client.delete_speaker(id, enrolment)


@app.command("export")
def export_speaker(
    id: Id,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE.zip")],
    server: Server = None,
) -> None:
    """Save a speaker to an archive."""
    with _connect(server) as client:
        client.export_speaker(id, output)


@app.command("import")
def import_speaker(id: Id, file: AudioFile, replace: bool = False, server: Server = None) -> None:
    """Load a speaker from an archive."""
    with _connect(server) as client:
        speaker = client.import_speaker(id, file, replace=replace)
    report.show_speakers([speaker])


@contextmanager
def _connect(server: str | None) -> Iterator["Client"]:
    from voxprior_cli.client import Client

    with report.progress_bar("Working") as progress, Client(server, progress=progress) as client:
        yield client


def _download(client: "Client", done: "Done[Any]", **paths: Path | None) -> None:
    for part, path in paths.items():
        if path:
            client.download(done.id, part, path)


def _decide(done: "Done[Any]", as_json: bool) -> None:
    report.show(done.result, as_json)
    raise typer.Exit(DECISIONS.get(done.result.decision, 0))
