"""What the three identifiers have in common."""

from typing import NamedTuple, Protocol

import numpy as np

from voxprior.dsp.chain import Chain
from voxprior.enhancement.methods import Speech
from voxprior.prior.analysis import Analysis

MIN_SPEECH_SECONDS = 1.25
TURNS = Chain(speaker_stays=0.99, silence_stays=0.98)
# In nats a frame. Silence gains little in a pause, so a speaker is remembered across a breath;
# it loses much in speech, so that the speaker changes in pauses where there are any.
PAUSE_EVIDENCE, SPEECH_EVIDENCE = 0.2, 2.0


class Verdict(NamedTuple):
    """One channel's conclusion. The scores are those of its main talker."""

    labels: np.ndarray  # for each frame, a candidate's index or -1
    scores: np.ndarray
    probabilities: np.ndarray
    named: bool
    seconds: float


class Listener(Protocol):
    def hear(self, analysis: Analysis, speech: Speech) -> np.ndarray:
        """Take in the next chunk of a channel. Returns posteriors (frames, 1 + speakers)."""
        ...

    def conclude(self) -> Verdict: ...


def follow_turns(analysis: Analysis, evidence: np.ndarray) -> np.ndarray:
    """Posteriors under paper M's chain, from (speech frames, speakers) log-likelihood ratios."""
    emissions = np.zeros((len(analysis.frames), 1 + evidence.shape[1]))
    emissions[:, 0] = PAUSE_EVIDENCE
    emissions[analysis.speech_frames, 0] = evidence.max(axis=1) - SPEECH_EVIDENCE
    emissions[analysis.speech_frames, 1:] = evidence
    return TURNS.posterior(emissions)[0]


def likeliest_speakers(posteriors: np.ndarray, talking: np.ndarray) -> np.ndarray:
    """A speaker for every frame. Frames that are not among `talking` take the nearest one's."""
    if not len(talking):
        return np.full(len(posteriors), -1, np.int32)
    nearest = np.searchsorted((talking[1:] + talking[:-1]) / 2, np.arange(len(posteriors)))
    return posteriors[talking, 1:].argmax(axis=1).astype(np.int32)[nearest]
