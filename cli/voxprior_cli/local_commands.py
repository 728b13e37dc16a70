"""Commands that need no server."""

from pathlib import Path
from typing import Annotated

import typer

from voxprior import options
from voxprior_cli.common import AudioFile, Channel, Json, NoiseClip, Plot, given

app = typer.Typer()


@app.command()
def enhance(
    source: Annotated[Path, typer.Argument(metavar="IN", exists=True, help="A file or a folder.")],
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="OUT", help="A file or a folder.")
    ],
    method: options.EnhanceMethod | None = None,
    noise_model: options.NoiseModel | None = None,
    iterations: int | None = None,
    max_attenuation_db: float | None = None,
    noise: NoiseClip = None,
    format: Annotated[
        options.AudioFormat | None, typer.Option(help="Default: OUT's ending, or wav.")
    ] = None,
    channel: Channel = None,
    json: Json = False,
    plot: Plot = None,
) -> None:
    """Remove the noise from a file, or from every file in a folder."""
    from voxprior_cli import folders, local, report

    settings = given(
        method=method,
        noise_model=noise_model,
        iterations=iterations,
        max_attenuation_db=max_attenuation_db,
        channel=channel,
    )
    chosen = options.parse(options.EnhanceOptions, settings)
    if source.is_dir():
        if plot:
            raise typer.BadParameter("--plot draws one file, not a folder.")
        return folders.enhance_folder(source, output, chosen, format or "wav", noise, json)
    if output.is_dir():
        output /= f"{source.stem}.{format or 'wav'}"
    with report.progress_bar("Enhancing") as progress:
        result = local.enhance_file(source, output, chosen, format, noise, plot, progress)
    return report.show(result, json)


@app.command("noise")
def measure_noise(
    source: AudioFile,
    method: options.NoiseMethod | None = None,
    noise: NoiseClip = None,
    channel: Channel = None,
    json: Json = False,
    plot: Plot = None,
) -> None:
    """Measure the noise: its level, its spectrum and the SNR."""
    from voxprior.jobs.noise import estimate_noise
    from voxprior_cli import local, report

    chosen = options.parse(options.NoiseOptions, given(method=method, channel=channel))
    with (
        report.progress_bar("Measuring") as progress,
        local.Run(source, channel, noise, plot, progress) as run,
    ):
        result = run.finish(estimate_noise(run.recording, chosen, run, run.noise))
    report.show(result, json)


@app.command()
def activity(
    source: AudioFile,
    method: options.ActivityMethod | None = None,
    threshold: float | None = None,
    min_speech: float | None = None,
    min_silence: float | None = None,
    channel: Channel = None,
    json: Json = False,
    plot: Plot = None,
) -> None:
    """Find where anybody talks."""
    from voxprior.jobs.activity import detect_speech
    from voxprior_cli import local, report

    settings = given(
        method=method,
        threshold=threshold,
        min_speech=min_speech,
        min_silence=min_silence,
        channel=channel,
    )
    chosen = options.parse(options.ActivityOptions, settings)
    with (
        report.progress_bar("Listening") as progress,
        local.Run(source, channel, None, plot, progress) as run,
    ):
        result = run.finish(detect_speech(run.recording, chosen, run))
    report.show(result, json)


@app.command()
def calibrate(
    folder: Annotated[
        Path,
        typer.Argument(
            exists=True, file_okay=False, help="A folder per speaker, a file per session."
        ),
    ],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE.json")],
    model: Annotated[
        str | None,
        typer.Option(envvar="VOXPRIOR_SPEAKER_MODEL", help="An ONNX file, or a Hugging Face id."),
    ] = None,
) -> None:
    """Fit a speaker model's scores to labelled speech, for VOXPRIOR_SPEAKER_CALIBRATION."""
    from voxprior_cli.calibration import calibrate_folder

    calibrate_folder(folder, output, model)
