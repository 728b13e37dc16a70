"""From a recording to the speech that is kept, and from that speech alone to a voice."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from voxprior import models
from voxprior.audio.recording import Recording
from voxprior.audio.resample import as_16_bit, at_model_rate
from voxprior.audio.source import ArraySource
from voxprior.dsp import stft
from voxprior.errors import InvalidInput
from voxprior.pipeline.cast import Cast
from voxprior.pipeline.diarization import Diarization, Request
from voxprior.pipeline.steps import Step, steps
from voxprior.pipeline.survey import Survey
from voxprior.speakers.limits import MAX_KEPT_SECONDS, check_kept_seconds
from voxprior.speakers.recogniser import Recogniser, shipped
from voxprior.speakers.voice import Voice

STRANGER_SCORE, STRANGER_SECONDS, STRANGER_SHARE = -0.5, 3.0, 0.15
LISTED = 5  # stretches of each talker, in the refusal


def keep_speech(recording: Recording) -> np.ndarray:
    """The talker's channel, unenhanced, as 16-bit samples at 16 kHz with a normalised peak."""
    check_kept_seconds(recording.expected_seconds)
    channel = 0
    if recording.channels > 1:
        survey = Survey(recording)
        for step in steps(recording):
            check_kept_seconds(recording.frames / recording.rate)
            survey.add(step)
        channel = survey.only_channel()
    samples = at_model_rate(recording, channel, MAX_KEPT_SECONDS)
    check_kept_seconds(recording.frames / recording.rate)
    return as_16_bit(samples)


def derive_voice(
    kept: np.ndarray, recogniser: Recogniser, also: Callable[[Step], object] = lambda _: None
) -> Voice:
    voices = []
    for step in steps(Recording(ArraySource(kept, stft.MODEL_RATE))):
        voices.append(recogniser.voice(step.estimates[0]))
        also(step)
    return replace(Voice.total(voices), speech=(kept,))


def new_voice(
    kept: np.ndarray,
    recogniser: Recogniser,
    start: float = 0,
    between: Callable[[], None] = lambda: None,
) -> Voice:
    """Refuses speech of several people. It began at `start` seconds of the user's recording."""
    recording = Recording(ArraySource(kept, stft.MODEL_RATE))
    recording.frames = len(kept)
    diarization = Diarization(recording, Request(reader=shipped().reader))

    def follow(step: Step) -> None:
        between()
        diarization.add(step)

    voice = derive_voice(kept, recogniser, follow)
    cast, voiceprints = diarization.finish()
    if len(cast) > 1 and several_people(voiceprints):
        raise InvalidInput(
            "several_talkers",
            f"More than one person talks: {_when(cast, start)}. Pick one person's stretch with "
            "`start` and `end`, or diarize the recording and enrol one talker.",
        )
    return voice


def several_people(voiceprints: np.ndarray) -> bool:
    """One person's moods and microphones can pass for talkers, so the main one must clearly
    differ from another who says enough to harm the voice."""
    seconds = shipped().reader.seconds(voiceprints)
    scores = shipped().compare([voiceprints[seconds.argmax()]], voiceprints)[0]
    strangers = (scores < STRANGER_SCORE) & (seconds >= STRANGER_SECONDS)
    return bool(seconds[strangers].sum() > STRANGER_SHARE * seconds.sum())


def _when(cast: Cast, offset: float) -> str:
    def times(talker: str) -> str:
        own = [segment for segment in segments if segment.talker == talker]
        longest = sorted(own, key=lambda segment: segment.start - segment.end)[:LISTED]
        spans = [f"{s.start + offset:.1f} to {s.end + offset:.1f} s" for s in own if s in longest]
        return ", ".join(spans) + (" and more" if len(own) > LISTED else "")

    segments = cast.segments()
    return "; ".join(f"{talker} from {times(talker)}" for talker in cast.names)


def complete(voice: Voice, recogniser: Recogniser) -> Voice:
    """Give a voice from other models the parts that it lacks. It keeps them for the next call."""
    if voice.speech and not {*recogniser.reader.keys, models.CLASSIC.version} <= set(voice.parts):
        voice.parts.update(Voice.total([derive_voice(x, recogniser) for x in voice.speech]).parts)
    return voice
