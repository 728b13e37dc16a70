"""Paper M's chain, frame by frame, over evidence for who speaks."""

import numpy as np

from voxprior.dsp.chain import Chain
from voxprior.dsp.runs import nearest

TURNS = Chain(speaker_stays=0.99, silence_stays=0.98)
# In nats a frame. Silence gains little in a pause, so a speaker is remembered across a breath;
# it loses much in speech, so that the speaker changes in pauses where there are any.
PAUSE_EVIDENCE, SPEECH_EVIDENCE = 0.2, 2.0


def follow_turns(frames: int, talking: np.ndarray, evidence: np.ndarray) -> np.ndarray:
    """Posteriors, from (frames of `talking`, speakers) log-likelihood ratios."""
    emissions = np.zeros((frames, 1 + evidence.shape[1]))
    emissions[:, 0] = PAUSE_EVIDENCE
    emissions[talking, 0] = evidence.max(axis=1) - SPEECH_EVIDENCE
    emissions[talking, 1:] = evidence
    return TURNS.posterior(emissions)[0]


def likeliest_speakers(posteriors: np.ndarray, talking: np.ndarray) -> np.ndarray:
    """A speaker for every frame. Frames that are not among `talking` take the nearest one's."""
    if not len(talking):
        return np.full(len(posteriors), -1, np.int16)
    speakers = posteriors[:, 1:].argmax(axis=1).astype(np.int16)
    return speakers[nearest(talking, np.arange(len(posteriors)))]
