"""From what a caller has to a task, and from the task's outputs to arrays or files."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from voxprior.audio.outlets import ArrayOutlet, FileOutlet
from voxprior.audio.recording import Recording
from voxprior.audio.source import ArraySource, Source, check_track
from voxprior.errors import InvalidInput
from voxprior.files import File, container_of, reading, refuse_overwrite, replacing
from voxprior.jobs import kinds
from voxprior.options import Delivery, Limits, Options, parse
from voxprior.pipeline.enrolling import complete
from voxprior.pipeline.opening import open_track
from voxprior.pipeline.task import Task
from voxprior.results import Result
from voxprior.speakers.gallery import Gallery
from voxprior.speakers.recogniser import Recogniser, configured
from voxprior.speakers.voice import Voice

Audio = ArrayLike | File
Speakers = Mapping[str, Voice]


def is_file(audio: object) -> bool:
    return isinstance(audio, str | os.PathLike) or hasattr(audio, "read")


@contextmanager
def opened(
    audio: Any, rate: int | None, track: int | None = None, limits: Limits | None = None
) -> Iterator[Source]:
    if is_file(audio):
        with reading(audio) as file:
            yield open_track(file, track, limits)
    elif rate is None:
        raise InvalidInput("unsupported_rate", "Samples need their rate, or give a path or a file.")
    else:
        check_track(track, 1)
        yield ArraySource(audio, rate)


def gallery_of(speakers: Speakers, recogniser: Recogniser | None) -> Gallery:
    model = recogniser or configured()
    return Gallery.of(model, {name: complete(voice, model) for name, voice in speakers.items()})


@contextmanager
def task_for(
    audio: Audio,
    rate: int | None,
    options: Options,
    *,
    speakers: Speakers | None = None,
    keep: Voice | None = None,
    recogniser: Recogniser | None = None,
    output: tuple[File, Delivery] | None = None,
    limits: Limits | None = None,
    progress: Callable[[float], None] = lambda _: None,
    **samples: Audio | None,
) -> Iterator[Task]:
    """`output` is in place only once the task is left without an error."""
    with ExitStack() as stack:
        source = stack.enter_context(opened(audio, rate, options.track, limits))
        if rate not in (None, source.rate):
            detail = f"The file has its own rate of {source.rate} Hz, so leave out `rate`."
            raise InvalidInput("unsupported_rate", detail)
        task = Task(Recording(source, channel=options.channel, limits=limits, progress=progress))
        for name, clip in samples.items():
            if clip is not None:
                own = stack.enter_context(opened(clip, source.rate))
                setattr(task, name, Recording(own, limits=limits))
        task.recogniser = lambda: recogniser or configured()
        if keep is not None:
            if not isinstance(keep, Voice):
                raise InvalidInput("invalid_option", "keep: it must be a Voice, from `enrol`.")
            task.keep = gallery_of({"kept": keep}, recogniser)
        if speakers is not None:
            task.gallery = gallery_of(speakers, recogniser)
        if output:
            target, delivery = output
            refuse_overwrite([target], [audio, *samples.values()])
            file = stack.enter_context(replacing(target))
            task.outlet = FileOutlet(file, task.recording, delivery, container_of(target))
        yield task


def run(
    kind: str,
    samples: Audio,
    rate: int | None = None,
    *,
    speakers: Speakers | None = None,
    recogniser: Recogniser | None = None,
    clips: bool = False,
    **options: Any,
) -> tuple[Result, dict[str, Any]]:
    """Any kind of job, by its name. Returns the result, and the arrays that go with it."""
    job, rows = kinds.find(kind), defaultdict(list)
    names = {*job.samples, *{"keep"} & set(job.speakers.model_fields)}
    others = {
        n: options.pop(n)
        for n in list(options)
        if n in names or (n in kinds.SAMPLES and options[n] is None)
    }
    if speakers is not None and job.speakers is kinds.Nobody:
        raise InvalidInput("invalid_option", "speakers: no such option.")
    chosen, arrays = parse(job.options, options), dict[str, Any]()
    with task_for(
        samples, rate, chosen, speakers=speakers, recogniser=recogniser, **others
    ) as task:
        task.outlet = outlet = ArrayOutlet()
        task.rows = lambda name, block: rows[name].append(block)
        task.clips = (lambda found: arrays.update(clips=found)) if clips else None
        result = job.run(task, chosen)
    for name, blocks in rows.items():
        arrays[name] = task.labels[name] | {name: np.concatenate(blocks)}
    if outlet.blocks:
        flat = is_file(samples) or np.ndim(samples) == 1 or chosen.channel is not None  # type: ignore[arg-type]
        mono = flat and task.recording.channels == 1
        arrays["audio"] = np.concatenate(outlet.blocks)[:, 0 if mono else slice(None)]
    return result, arrays
