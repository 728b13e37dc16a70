"""The jobs on arrays in memory, shaped `(frames,)` or `(frames, channels)`.

Keyword options are those of the job's file in `voxprior.jobs`. Audio or options that cannot be
used raise `voxprior.InvalidInput`, whose message names the cause.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from voxprior.audio.recording import Recording
from voxprior.audio.source import ArraySource, Excerpt
from voxprior.errors import InvalidInput
from voxprior.jobs import kinds
from voxprior.jobs.activity import ActivityResult
from voxprior.jobs.enhance import EnhanceResult
from voxprior.jobs.identify import IdentifyResult
from voxprior.jobs.noise import NoiseResult
from voxprior.jobs.verify import VerifyResult
from voxprior.options import EnrolOptions, parse
from voxprior.pipeline.enrolling import complete, keep_speech, new_voice
from voxprior.pipeline.task import Task
from voxprior.results import Result
from voxprior.speakers.gallery import Gallery
from voxprior.speakers.limits import check_enough_speech
from voxprior.speakers.recogniser import Recogniser, shipped
from voxprior.speakers.recogniser import load_recogniser as load_recogniser
from voxprior.speakers.voice import Voice

Array = Field(exclude=True, repr=False)


class WithPosteriors(BaseModel):
    model_config = ConfigDict(arbitrary_types_allowed=True, frozen=True)
    posteriors: dict[str, np.ndarray] = Array


class Enhanced(EnhanceResult, WithPosteriors):
    audio: np.ndarray = Array


class Noise(NoiseResult, WithPosteriors):
    psd: np.ndarray = Array  # (frames, bins), in full scale squared per hertz
    times: np.ndarray = Array
    frequencies: np.ndarray = Array  # type: ignore[assignment]


class Activity(ActivityResult, WithPosteriors):
    pass


class Identified(IdentifyResult, WithPosteriors):
    pass


def run(
    kind: str,
    samples: np.ndarray,
    rate: int,
    *,
    noise: np.ndarray | None = None,
    speakers: Mapping[str, Voice] | None = None,
    recogniser: Recogniser | None = None,
    **options: Any,
) -> tuple[Result, dict[str, Any]]:
    """Any kind of job, by its name. Returns the result, and the arrays that go with it."""
    job, audio, rows = kinds.find(kind), [], defaultdict(list)
    if noise is not None and not job.takes_noise:
        raise InvalidInput("invalid_option", "noise: no such option.")
    if speakers is not None and job.speakers is kinds.Nobody:
        raise InvalidInput("invalid_option", "speakers: no such option.")
    chosen = parse(job.options, options)
    task = Task(
        Recording(ArraySource(samples, rate), channel=chosen.channel),
        None if noise is None else Recording(ArraySource(noise, rate)),
        None if speakers is None else _gallery(speakers, recogniser or shipped()),
        audio=lambda block: audio.append(block),
        rows=lambda name, block: rows[name].append(block),
    )
    result = job.run(task, chosen)
    arrays: dict[str, Any] = {
        name: task.labels[name] | {name: np.concatenate(blocks)} for name, blocks in rows.items()
    }
    if audio:
        mono = np.ndim(samples) == 1 or chosen.channel is not None
        arrays["audio"] = np.concatenate(audio)[:, 0 if mono else slice(None)]
    return result, arrays


def enhance(
    samples: np.ndarray,
    rate: int,
    *,
    noise: np.ndarray | None = None,
    speakers: Mapping[str, Voice] | None = None,
    recogniser: Recogniser | None = None,
    **options: Any,
) -> Enhanced:
    """Remove the noise. `result.audio` is floating point, has the input's shape, and has no delay.

    `noise` is a clip of the noise alone, at the same rate. `speakers` are named in the same pass.

    >>> enhance(np.zeros((800, 2)), 8000, method="joint").audio.shape
    (800, 2)
    """
    result, arrays = run(
        "enhance", samples, rate, noise=noise, speakers=speakers, recogniser=recogniser, **options
    )
    return Enhanced(**dict(result), **arrays)


def estimate_noise(
    samples: np.ndarray, rate: int, *, noise: np.ndarray | None = None, **options: Any
) -> Noise:
    """The noise's one-sided PSD every 16 ms, scaled as `scipy.signal.welch` scales it.

    >>> estimate_noise(np.zeros(16000), 16000).psd.shape
    (64, 257)
    """
    result, arrays = run("noise", samples, rate, noise=noise, **options)
    return Noise(**dict(result) | arrays["psd"], posteriors=arrays["posteriors"])


def detect_speech(samples: np.ndarray, rate: int, **options: Any) -> Activity:
    """The stretches in which anybody talks.

    >>> detect_speech(np.zeros(16000), 16000).segments
    []
    """
    result, arrays = run("activity", samples, rate, **options)
    return Activity(**dict(result), **arrays)


def enrol(
    recordings: Sequence[np.ndarray],
    rate: int,
    *,
    recogniser: Recogniser | None = None,
    **options: Any,
) -> Voice:
    """One person's voice, from a list of recordings with at least 5 s of speech between them."""
    if isinstance(recordings, np.ndarray):
        raise InvalidInput("invalid_samples", "Give a list of recordings: enrol([samples], rate).")
    chosen = parse(EnrolOptions, options)
    sources = (Excerpt(ArraySource(x, rate), chosen.start, chosen.end) for x in recordings)
    kept = [keep_speech(Recording(source, channel=chosen.channel)) for source in sources]
    voices = [new_voice(speech, recogniser or shipped(), chosen.start) for speech in kept]
    check_enough_speech([voice.speech_seconds for voice in voices])
    return Voice.total(voices)


def identify(
    samples: np.ndarray,
    rate: int,
    speakers: Mapping[str, Voice],
    *,
    recogniser: Recogniser | None = None,
    **options: Any,
) -> Identified:
    """Which of `speakers` talks, if any, and when."""
    result, arrays = run(
        "identify", samples, rate, speakers=speakers, recogniser=recogniser, **options
    )
    return Identified(**dict(result), **arrays)


def verify(
    samples: np.ndarray,
    rate: int,
    voice: Voice,
    *,
    recogniser: Recogniser | None = None,
    **options: Any,
) -> VerifyResult:
    """Whether the recording is of `voice`. A match is no defence against replay or cloning."""
    claim = {"claimed": voice}
    result, _ = run("verify", samples, rate, speakers=claim, recogniser=recogniser, **options)
    return VerifyResult(**dict(result))


def _gallery(speakers: Mapping[str, Voice], recogniser: Recogniser) -> Gallery:
    voices = {name: complete(voice, recogniser) for name, voice in speakers.items()}
    return Gallery.of(recogniser, voices)
