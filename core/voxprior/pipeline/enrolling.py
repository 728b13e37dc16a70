"""From a recording to the speech that is kept, and from that speech alone to a voice."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from voxprior import models
from voxprior.audio.recording import Recording
from voxprior.audio.resample import at_model_rate
from voxprior.audio.source import ArraySource
from voxprior.dsp import stft
from voxprior.pipeline.steps import steps
from voxprior.pipeline.survey import Survey
from voxprior.speakers.limits import MAX_KEPT_SECONDS, check_kept_seconds
from voxprior.speakers.recogniser import Recogniser
from voxprior.speakers.voice import Voice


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
    return np.rint(samples / (np.abs(samples).max() or 1) * 32000).astype(np.int16)


def derive_voice(
    kept: np.ndarray, recogniser: Recogniser, progress: Callable[[float], None] = lambda _: None
) -> Voice:
    recording = Recording(ArraySource(kept, stft.MODEL_RATE), progress=progress)
    voice = Voice.total([recogniser.voice(step.estimates[0]) for step in steps(recording)])
    return replace(voice, speech=(kept,))


def complete(voice: Voice, recogniser: Recogniser) -> Voice:
    """Give a voice from other models the parts that it lacks. It keeps them for the next call."""
    if voice.speech and not {*recogniser.reader.keys, models.CLASSIC.version} <= set(voice.parts):
        voice.parts.update(Voice.total([derive_voice(x, recogniser) for x in voice.speech]).parts)
    return voice
