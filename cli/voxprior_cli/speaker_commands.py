"""Commands that manage a service's speakers, and calibrate their model."""

import json as jsonlib
from pathlib import Path
from typing import Annotated

import typer

from voxprior_cli import report
from voxprior_cli.common import Json, Server, connect

app = typer.Typer()
Id = Annotated[str, typer.Argument(metavar="ID", help="The speaker's id.")]


@app.command()
def enrol(
    id: Id,
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", exists=True, dir_okay=False, help="Of one talker."),
    ],
    name: Annotated[str | None, typer.Option(help="Free text, kept with the speaker.")] = None,
    channel: Annotated[
        int | None, typer.Option(help="Use only this channel, counted from 0.")
    ] = None,
    server: Server = None,
    json: Json = False,
) -> None:
    """Create a speaker from recordings of them, or add to one."""
    with connect(server) as client:
        result = client.enrol(id, files, name=name, channel=channel).result
    report.show(result, json)


@app.command()
def speakers(server: Server = None, json: Json = False) -> None:
    """List the enrolled speakers."""
    with connect(server) as client:
        found = list(client.speakers())
    if json:
        print(jsonlib.dumps([speaker.model_dump(mode="json") for speaker in found], indent=2))
    elif found:
        report.table([speaker.row() for speaker in found])
    else:
        print("Nobody is enrolled.")


@app.command()
def forget(
    id: Id,
    enrolment: Annotated[str | None, typer.Option(help="Drop only this enrolment.")] = None,
    server: Server = None,
) -> None:
    """Erase a speaker with their speech, or one of their enrolments."""
    with connect(server) as client:
        client.delete_speaker(id, enrolment)


@app.command("export")
def export_speaker(
    id: Id,
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="FILE.zip", help="The archive.")
    ],
    server: Server = None,
) -> None:
    """Save a speaker to an archive."""
    with connect(server) as client:
        client.export_speaker(id, output)


@app.command("import")
def import_speaker(
    id: Id,
    file: Annotated[
        Path, typer.Argument(metavar="FILE.zip", exists=True, dir_okay=False, help="The archive.")
    ],
    replace: Annotated[bool, typer.Option(help="Overwrite a speaker with this id.")] = False,
    server: Server = None,
) -> None:
    """Load a speaker from an archive."""
    with connect(server) as client:
        speaker = client.import_speaker(id, file, replace=replace)
    report.table([speaker.row()])


@app.command()
def calibrate(
    folder: Annotated[
        Path,
        typer.Argument(
            exists=True, file_okay=False, help="A folder per speaker, a file per session."
        ),
    ],
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="FILE.json", help="The calibration.")
    ],
    model: Annotated[
        str | None,
        typer.Option(envvar="VOXPRIOR_SPEAKER_MODEL", help="An ONNX file, or a Hugging Face id."),
    ] = None,
) -> None:
    """Fit a speaker model's scores to labelled speech, for VOXPRIOR_SPEAKER_CALIBRATION."""
    from voxprior_cli.calibration import calibrate_folder

    calibrate_folder(folder, output, model)
