"""Running the library on files."""

import shutil
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile
from typing import Self, TypeVar, get_args

from voxprior.audio.decode import open_source
from voxprior.audio.recording import Recording
from voxprior.audio.source import Source
from voxprior.errors import InvalidInput
from voxprior.jobs.rendering import Rendering
from voxprior.options import AudioFormat, EnhanceOptions
from voxprior.results import EnhanceResult, Result
from voxprior_cli.common import refuse_overwrite, replacing
from voxprior_store.settings import EnvironmentLimits

FORMATS: dict[str, AudioFormat] = {".ogg": "opus"}
FORMATS |= {f".{name}": name for name in get_args(AudioFormat)}
AnyResult = TypeVar("AnyResult", bound=Result)


class Run(Rendering):
    """One job's open files, and the sink that it writes to."""

    def __init__(
        self,
        source: Path,
        channel: int | None,
        noise: Path | None,
        plot: Path | None,
        progress: Callable[[float], None],
    ) -> None:
        refuse_overwrite([plot], [source, noise])
        self._plot, self._files, limits = plot, ExitStack(), EnvironmentLimits()
        with self._files:
            audio = Recording(self._open(source), channel=channel, limits=limits, progress=progress)
            self.noise = Recording(self._open(noise), limits=limits) if noise else None
            self._files = self._files.pop_all()
        super().__init__(audio, draws=plot is not None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._files.close()

    def finish(self, result: AnyResult) -> AnyResult:
        if self._plot:
            from voxprior.plot.figure import draw

            with replacing(self._plot) as file:
                file.write(draw(result, self.spectrograms.arrays()))
        return result

    def _open(self, path: Path) -> Source:
        file = self._files.enter_context(path.open("rb"))
        if file.seekable():
            return open_source(file)
        # A pipe cannot be read twice.
        copy = self._files.enter_context(TemporaryFile())  # noqa: SIM115
        shutil.copyfileobj(file, copy)
        return open_source(copy)


def enhance_file(
    source: Path,
    output: Path,
    options: EnhanceOptions,
    format: AudioFormat | None,
    noise: Path | None,
    plot: Path | None = None,
    progress: Callable[[float], None] = lambda _: None,
) -> EnhanceResult:
    refuse_overwrite([output], [source, noise])
    if not (format := format or FORMATS.get(output.suffix.lower())):
        raise InvalidInput(
            "invalid_option", f"{output} must end in one of {' '.join(FORMATS)}, or give --format."
        )
    with Run(source, options.channel, noise, plot, progress) as run:
        with replacing(output) as file:
            result = run.enhance_into(file, format, options, noise=run.noise)
        return run.finish(result)
