"""Commands that manage a service's speakers, and calibrate their model."""

import json as jsonlib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from voxprior.files import refuse_overwrite, replacing
from voxprior.options import EnrolOptions
from voxprior.schemas import Speaker
from voxprior.spreadsheets import to_csv
from voxprior_cli import inputs, report
from voxprior_cli.common import Csv, Json, Server, connect

app = typer.Typer()
Id = Annotated[str, typer.Argument(metavar="ID", help="The speaker's id.")]


def _described(option: str) -> Any:
    return typer.Option(help=EnrolOptions.model_fields[option].description)


def _save_csv(speakers: Sequence[Speaker], path: Path | None) -> None:
    if path:
        with replacing(inputs.target_of(path)) as file:
            file.write(to_csv([speaker.columns() for speaker in speakers]))


@app.command()
def enrol(
    id: Id,
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="FILE...", exists=True, allow_dash=True, help="Files or folders of one talker."
        ),
    ] = None,
    name: Annotated[str | None, typer.Option(help="Free text, kept with the speaker.")] = None,
    job: Annotated[str | None, typer.Option(help="A job that found the talker.")] = None,
    talker: Annotated[str | None, typer.Option(help="To enrol from it, in place of files.")] = None,
    start: Annotated[float | None, _described("start")] = None,
    end: Annotated[float | None, _described("end")] = None,
    channel: Annotated[int | None, _described("channel")] = None,
    track: Annotated[int | None, _described("track")] = None,
    server: Server = None,
    csv: Csv = None,
    json: Json = False,
) -> None:
    """Create a speaker from recordings of them, or add to one."""
    found = list(inputs.recordings(files)) if files else []
    refuse_overwrite([csv], found)
    picked = {"start": start, "end": end, "channel": channel, "track": track}
    with connect(server) as client:
        sources = list(map(inputs.source_of, found))
        result = client.enrol(id, sources, name=name, job=job, talker=talker, **picked).result
    _save_csv([result], csv)
    if csv != inputs.STANDARD:
        report.show(result, json)


@app.command()
def speakers(
    q: Annotated[
        str | None, typer.Option("--search", "--q", help="Words to find in ids and names.")
    ] = None,
    server: Server = None,
    csv: Csv = None,
    json: Json = False,
) -> None:
    """List the enrolled speakers."""
    with connect(server) as client:
        found = list(client.speakers(q))
    _save_csv(found, csv)
    if json:
        print(jsonlib.dumps([speaker.model_dump(mode="json") for speaker in found], indent=2))
    elif not found:
        report.complain("Nobody matches.") if q else print("Nobody is enrolled.")
    elif csv != inputs.STANDARD:
        report.table([speaker.row() for speaker in found])


@app.command()
def rename(
    id: Id,
    name: Annotated[str, typer.Argument(help="Free text, kept with the speaker.")],
    server: Server = None,
) -> None:
    """Change a speaker's name. Their id stays."""
    with connect(server) as client:
        report.table([client.rename_speaker(id, name).row()])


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
        client.export_speaker(id, inputs.target_of(output))


@app.command("import")
def import_speaker(
    id: Id,
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE.zip", exists=True, dir_okay=False, allow_dash=True, help="The archive."
        ),
    ],
    replace: Annotated[bool, typer.Option(help="Overwrite a speaker with this id.")] = False,
    server: Server = None,
) -> None:
    """Load a speaker from an archive."""
    with connect(server) as client:
        speaker = client.import_speaker(id, inputs.source_of(file), replace=replace)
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
