"""Speaker trials. VOXPRIOR_SPEAKER_MODEL and _CALIBRATION choose another embedding model."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

import voxprior
from benchmarks.channels import Audio, as_recorded
from benchmarks.corpus import Trial
from voxprior.audio.recording import Recording
from voxprior.audio.source import ArraySource
from voxprior.pipeline.diarization import Diarization, Request
from voxprior.pipeline.steps import steps
from voxprior.speakers.calibrating import equal_error_rate
from voxprior.speakers.gallery import Gallery
from voxprior.speakers.limits import MIN_SPEECH_SECONDS
from voxprior_store.settings import Settings

RECOGNISER = voxprior.load_recogniser(Settings().speaker_model, Settings().speaker_calibration)
NO_SCORE = -1e3  # for `not_enough_speech`, which counts as a miss
Channel = Callable[[np.ndarray], Audio]


class Scores(NamedTuple):
    values: np.ndarray  # (trials, speakers)
    truths: np.ndarray

    def right(self) -> np.ndarray:
        best = self.truths[range(len(self.truths)), self.values.argmax(axis=1)]
        return best & (self.values.max(axis=1) > NO_SCORE)

    def top_1(self) -> float:
        return self.right()[self.truths.any(axis=1)].mean()

    def equal_error_rate(self) -> float:
        return equal_error_rate(self.values[self.truths], self.values[~self.truths])

    def mistakes(self) -> tuple[float, float]:
        """False accepts and false rejects, at the default threshold."""
        accepted = self.values >= RECOGNISER.threshold
        return accepted[~self.truths].mean(), 1 - accepted[self.truths].mean()


def enrol(
    speech: Mapping[str, np.ndarray], channel: Channel = as_recorded
) -> dict[str, voxprior.Voice]:
    heard = {name: channel(samples) for name, samples in speech.items()}
    return {
        name: voxprior.enrol([x], rate, recogniser=RECOGNISER) for name, (x, rate) in heard.items()
    }


def identified(
    voices: Mapping[str, voxprior.Voice],
    trials: Sequence[Trial],
    channel: Channel = as_recorded,
    method: str = "voiceprint",
) -> tuple[Scores, np.ndarray]:
    """Also whether each trial was given a name."""
    values, named = [], []
    for _, samples in trials:
        result = voxprior.identify(
            *channel(samples), voices, recogniser=RECOGNISER, method=method, top=len(voices)
        )
        found = {candidate.speaker: candidate.score for candidate in result.candidates}
        values.append([found.get(name, NO_SCORE) for name in voices])
        named.append(result.speaker is not None)
    return Scores(np.array(values), _truths(voices, trials)), np.array(named)


def verified(
    voices: Mapping[str, voxprior.Voice], trials: Sequence[Trial], channel: Channel = as_recorded
) -> Scores:
    """What `verify` scores for every claim, less what its threshold rises by for more talkers.

    Each trial is heard only once.
    """
    gallery, reader, values = Gallery.of(RECOGNISER, voices), RECOGNISER.reader, []
    for _, samples in trials:
        recording = Recording(ArraySource(*channel(samples)))
        diarization = Diarization(recording, Request(reader=reader, both=gallery.has_callers))
        for step in steps(recording):
            diarization.add(step)
        _, prints = diarization.finish()
        scores = gallery.scores(prints)[reader.seconds(prints) >= MIN_SPEECH_SECONDS]
        rise = RECOGNISER.threshold_among(1, len(scores)) - RECOGNISER.threshold
        values.append(scores.max(axis=0, initial=NO_SCORE) - rise)
    return Scores(np.array(values), _truths(voices, trials))


def _truths(voices: Mapping[str, voxprior.Voice], trials: Sequence[Trial]) -> np.ndarray:
    return np.equal.outer([trial.speaker for trial in trials], list(voices))
