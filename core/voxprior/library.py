"""The jobs on arrays in memory, shaped `(frames,)` or `(frames, channels)`.

Keyword options are the fields of the classes in `voxprior.options`. Audio or options that cannot
be used raise `voxprior.InvalidInput`, whose message names the cause.
"""

from collections.abc import Mapping, Sequence
from functools import reduce
from operator import add
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from voxprior import options as opts
from voxprior import results
from voxprior.audio.recording import Recording
from voxprior.audio.source import ArraySource
from voxprior.errors import InvalidInput
from voxprior.jobs import activity
from voxprior.jobs import enhance as enhancing
from voxprior.jobs import enrol as enrolling
from voxprior.jobs import identify as identifying
from voxprior.jobs import noise as estimating
from voxprior.jobs import verify as verifying
from voxprior.jobs.sink import MemorySink, Sink
from voxprior.speakers.gallery import Gallery
from voxprior.speakers.limits import check_enough_speech
from voxprior.speakers.recogniser import Recogniser, shipped
from voxprior.speakers.voice import Voice

Array = Field(exclude=True, repr=False)


class WithPosteriors(BaseModel):
    model_config = ConfigDict(arbitrary_types_allowed=True, frozen=True)
    posteriors: dict[str, np.ndarray] = Array


class Enhanced(results.EnhanceResult, WithPosteriors):
    audio: np.ndarray = Array


class Noise(results.NoiseResult, WithPosteriors):
    psd: np.ndarray = Array  # (frames, bins), in full scale squared per hertz
    times: np.ndarray = Array
    frequencies: np.ndarray = Array  # type: ignore[assignment]


class Activity(results.ActivityResult, WithPosteriors):
    pass


class Identified(results.IdentifyResult, WithPosteriors):
    pass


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
    chosen, sink = opts.parse(opts.EnhanceOptions, options), MemorySink()
    gallery = None if speakers is None else Gallery.of(recogniser or shipped(), speakers)
    clip = None if noise is None else _recording(noise, rate)
    result = enhancing.enhance(
        _recording(samples, rate, chosen.channel), chosen, sink, gallery, clip
    )
    audio = np.concatenate(sink.blocks)
    mono = np.ndim(samples) == 1 or chosen.channel is not None
    return Enhanced(
        **dict(result), audio=audio[:, 0] if mono else audio, posteriors=sink.archive("posteriors")
    )


def estimate_noise(
    samples: np.ndarray, rate: int, *, noise: np.ndarray | None = None, **options: Any
) -> Noise:
    """The noise's one-sided PSD every 16 ms, scaled as `scipy.signal.welch` scales it.

    >>> estimate_noise(np.zeros(16000), 16000).psd.shape
    (64, 257)
    """
    chosen, sink = opts.parse(opts.NoiseOptions, options), MemorySink()
    clip = None if noise is None else _recording(noise, rate)
    result = estimating.estimate_noise(
        _recording(samples, rate, chosen.channel), chosen, sink, clip
    )
    return Noise(**dict(result) | sink.archive("psd"), posteriors=sink.archive("posteriors"))


def detect_speech(samples: np.ndarray, rate: int, **options: Any) -> Activity:
    """The stretches in which anybody talks.

    >>> detect_speech(np.zeros(16000), 16000).segments
    []
    """
    chosen, sink = opts.parse(opts.ActivityOptions, options), MemorySink()
    result = activity.detect_speech(_recording(samples, rate, chosen.channel), chosen, sink)
    return Activity(**dict(result), posteriors=sink.archive("posteriors"))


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
    channel = opts.parse(opts.Options, options).channel
    kept = [enrolling.keep_speech(_recording(samples, rate, channel)) for samples in recordings]
    voices = [enrolling.derive_voice(speech, recogniser or shipped()) for speech in kept]
    check_enough_speech([voice.speech_seconds for voice in voices])
    return reduce(add, voices)


def identify(
    samples: np.ndarray,
    rate: int,
    speakers: Mapping[str, Voice],
    *,
    recogniser: Recogniser | None = None,
    **options: Any,
) -> Identified:
    """Which of `speakers` talks, if any, and when."""
    chosen, sink = opts.parse(opts.IdentifyOptions, options), MemorySink()
    gallery = Gallery.of(recogniser or shipped(), speakers)
    result = identifying.identify(_recording(samples, rate, chosen.channel), chosen, sink, gallery)
    return Identified(**dict(result), posteriors=sink.archive("posteriors"))


def verify(
    samples: np.ndarray,
    rate: int,
    voice: Voice,
    *,
    recogniser: Recogniser | None = None,
    **options: Any,
) -> results.VerifyResult:
    """Whether the recording is of `voice`. A match is no defence against replay or cloning."""
    chosen = opts.parse(opts.VerifyOptions, options)
    gallery = Gallery.of(recogniser or shipped(), {"claimed": voice})
    return verifying.verify(_recording(samples, rate, chosen.channel), chosen, Sink(), gallery)


def _recording(samples: np.ndarray, rate: int, channel: int | None = None) -> Recording:
    return Recording(ArraySource(samples, rate), channel=channel)
