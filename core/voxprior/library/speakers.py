"""The calls on people's voices. With a path or a file, leave out `rate`: `verify(path, voice)`."""

from collections.abc import Mapping, Sequence

import numpy as np

from voxprior.audio.recording import Recording
from voxprior.audio.source import Excerpt
from voxprior.errors import InvalidInput
from voxprior.jobs.identify import TOP, Method
from voxprior.library.calls import fields_of
from voxprior.library.results import Identified, Verified
from voxprior.library.running import Audio, Speakers, is_file, opened
from voxprior.options import EnrolOptions, parse
from voxprior.pipeline.enrolling import keep_speech, new_voice
from voxprior.speakers.limits import check_enough_speech
from voxprior.speakers.recogniser import Recogniser, configured
from voxprior.speakers.voice import Voice


def enrol(
    recordings: Sequence[Audio] | Audio,
    rate: int | None = None,
    *,
    start: float = 0,
    end: float | None = None,
    recogniser: Recogniser | None = None,
    channel: int | None = None,
    track: int | None = None,
) -> Voice:
    """One person's voice, from a file or a list of recordings, with 5 s of speech or more.

    Args:
        start: Use only what follows this time, in seconds.
        end: And only what is before this one.
        recogniser: Another speaker model, from `load_recogniser`.
    """
    parse(EnrolOptions, {"start": start, "end": end, "channel": channel, "track": track})
    if isinstance(recordings, np.ndarray):
        raise InvalidInput("invalid_samples", "Give a list of recordings: enrol([samples], rate).")
    voices = []
    for audio in [recordings] if is_file(recordings) else recordings:  # type: ignore[union-attr]
        with opened(audio, rate, track) as source:
            kept = keep_speech(Recording(Excerpt(source, start, end), channel=channel))
        voices.append(new_voice(kept, recogniser or configured(), start))
    check_enough_speech([voice.speech_seconds for voice in voices])
    return Voice.total(voices)


def identify(
    samples: Audio,
    rate: int | Speakers | None = None,
    speakers: Speakers | None = None,
    *,
    method: Method = "voiceprint",
    threshold: float | None = None,
    top: int = TOP,
    recogniser: Recogniser | None = None,
    channel: int | None = None,
    track: int | None = None,
) -> Identified:
    """Which of `speakers` talks, if any, and when.

    Args:
        speakers: Voices by id.
        method: `joint` and `mfcc` are paper M's, and cannot tell a stranger.
        threshold: The log-likelihood ratio that a name needs. By default it rises with the
            number of speakers.
        top: How many candidates to list.
        recogniser: Another speaker model, from `load_recogniser`.
    """
    if speakers is None and isinstance(rate, Mapping):
        rate, speakers = None, rate
    return Identified(**fields_of("identify", locals()))


def verify(
    samples: Audio,
    rate: int | Voice | None = None,
    voice: Voice | None = None,
    *,
    threshold: float | None = None,
    recogniser: Recogniser | None = None,
    channel: int | None = None,
    track: int | None = None,
) -> Verified:
    """Whether `voice` is among the talkers. A match is no defence against replay or cloning.

    Args:
        threshold: A log-likelihood ratio. The default aims at 1 % false accepts.
        recogniser: Another speaker model, from `load_recogniser`.
    """
    if isinstance(rate, Voice):
        rate, voice = None, rate
    arguments = dict(locals(), speakers=voice and {"claimed": voice})
    del arguments["voice"]
    return Verified(**fields_of("verify", arguments))
