"""One job on one file, here or on a server."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, cast

from voxprior.files import check_name, replacing
from voxprior.jobs.kinds import Kind
from voxprior.options import Delivery, Options
from voxprior.results import Result
from voxprior_cli.inputs import source_of, target_of

Progress = Callable[[float], None]


class Files(NamedTuple):
    source: Path
    output: Path | None = None
    plot: Path | None = None
    clips: Path | None = None  # a folder


class Work(NamedTuple):
    """What is the same for every file."""

    kind: Kind
    options: Options
    delivery: Delivery
    samples: dict[str, Any]  # paths

    def here(self, files: Files, progress: Progress = lambda _: None) -> Result:
        from voxprior.audio import flac
        from voxprior.library.running import task_for
        from voxprior.pipeline.pictures import Spectrograms
        from voxprior_store.settings import environment_limits

        output = (target_of(files.output), self.delivery) if files.output else None
        clips: dict[str, Any] = {}
        source, limits = source_of(files.source), environment_limits()
        with task_for(
            source, None, self.options,
            output=output, limits=limits, progress=progress, **self.samples,
        ) as task:  # fmt: skip
            task.pictures = Spectrograms(task.recording.rate) if files.plot else None
            task.clips = clips.update if files.clips else None
            result = self.kind.run(task, self.options)
        if files.plot and task.pictures:
            from voxprior.plot.figure import draw  # matplotlib is slow to import

            with replacing(target_of(files.plot)) as file:
                file.write(draw(result, task.pictures.arrays()))
        for talker, samples in clips.items():
            with replacing(Path(files.clips or "", f"{talker}.flac")) as file:
                file.write(flac.compress(samples))
        return result

    def there(self, client: Any, speakers: dict[str, Any], files: Files) -> Result:
        fields = dict(self.options) | speakers | self.samples
        fields |= dict(self.delivery) if files.output else {}
        done = client.run(self.kind.name, source_of(files.source), **fields)
        if files.output:
            check_name(files.output, done.result.output.format)
        saved = {"audio": files.output, "plot": files.plot}
        if files.clips:
            talkers = (part for part in done.job.links if part.startswith("talker_"))
            saved |= {talker: files.clips / f"{talker}.flac" for talker in talkers}
        for part, path in saved.items():
            if path:
                client.download(done.id, part, target_of(path))
        return cast(Result, done.result)
