"""What the three identifiers have in common."""

from typing import NamedTuple, Protocol

import numpy as np

from voxprior.dsp.chain import Chain
from voxprior.enhancement.estimate import Estimate
from voxprior.speakers.gallery import Gallery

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


class Identifier(Protocol):
    threshold: float | None = None  # that a name needs, if it can tell a stranger

    def __init__(self, gallery: Gallery, threshold: float | None) -> None: ...

    def label(self, found: Estimate) -> Estimate:
        """Take in the next chunk of a channel, and return it with posteriors over the speakers."""
        ...

    def conclude(self) -> Verdict: ...


def follow_turns(found: Estimate, evidence: np.ndarray) -> np.ndarray:
    """Posteriors under paper M's chain, from (speech frames, speakers) log-likelihood ratios."""
    emissions = np.zeros((len(found.presence), 1 + evidence.shape[1]))
    emissions[:, 0] = PAUSE_EVIDENCE
    emissions[found.talking, 0] = evidence.max(axis=1) - SPEECH_EVIDENCE
    emissions[found.talking, 1:] = evidence
    return TURNS.posterior(emissions)[0]


def likeliest_speakers(posteriors: np.ndarray, talking: np.ndarray) -> np.ndarray:
    """A speaker for every frame. Frames that are not among `talking` take the nearest one's."""
    if not len(talking):
        return np.full(len(posteriors), -1, np.int32)
    nearest = np.searchsorted((talking[1:] + talking[:-1]) / 2, np.arange(len(posteriors)))
    return posteriors[talking, 1:].argmax(axis=1).astype(np.int32)[nearest]
