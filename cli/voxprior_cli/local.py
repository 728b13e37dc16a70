"""Running the library on files."""

import shutil
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, get_args

from voxprior import results
from voxprior.audio.decode import open_source
from voxprior.audio.recording import Recording
from voxprior.errors import InvalidInput
from voxprior.jobs.kinds import Kind
from voxprior.options import AudioFormat, Options
from voxprior.pipeline.pictures import Spectrograms
from voxprior.pipeline.task import Task
from voxprior_cli.files import refuse_overwrite, replacing
from voxprior_store.settings import EnvironmentLimits

FORMATS: dict[str, AudioFormat] = {".ogg": "opus"}
FORMATS |= {f".{name}": name for name in get_args(AudioFormat)}


def run_file(
    kind: Kind,
    source: Path,
    options: Options,
    *,
    output: Path | None = None,
    format: AudioFormat | None = None,
    noise: Path | None = None,
    plot: Path | None = None,
    rttm: Path | None = None,
    progress: Callable[[float], None] = lambda _: None,
) -> results.Result:
    if output and output.is_dir():
        output /= f"{source.stem}.{format or 'wav'}"
    refuse_overwrite([output, plot, rttm], [source, noise])
    with ExitStack() as files:
        recording = _open(files, source, channel=options.channel, progress=progress)
        task = Task(recording, _open(files, noise) if noise else None)
        task.pictures = Spectrograms(recording.rate) if plot else None
        run = partial(kind.run, options=options)
        if output:
            format = format or _format_of(output)
            result = task.encode(run, files.enter_context(replacing(output)), format)
        else:
            result = run(task)
    if plot and task.pictures:
        from voxprior.plot.figure import draw  # matplotlib is slow to import

        with replacing(plot) as file:
            file.write(draw(result, task.pictures.arrays()))
    if rttm:
        with replacing(rttm) as file:
            file.write(results.rttm(source.name, dict(result)["segments"]).encode())
    return result


def _format_of(output: Path) -> AudioFormat:
    if output.suffix.lower() not in FORMATS:
        detail = f"{output} must end in one of {' '.join(FORMATS)}, or give --format."
        raise InvalidInput("invalid_option", detail)
    return FORMATS[output.suffix.lower()]


def _open(files: ExitStack, path: Path, **options: Any) -> Recording:
    file: IO[bytes] = files.enter_context(path.open("rb"))
    if not file.seekable():  # a pipe cannot be read twice
        pipe, file = file, files.enter_context(TemporaryFile())  # noqa: SIM115
        shutil.copyfileobj(pipe, file)
    return Recording(open_source(file), limits=EnvironmentLimits(), **options)
