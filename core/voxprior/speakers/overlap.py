"""Who the other is, where two talk at once."""

import numpy as np

from voxprior.dsp.runs import nearest, speech_mask

# The separator's probability that counts as two voices. Most overlap is at a change of talker.
NEAR_CHANGE, ELSEWHERE = 0.7, 0.95
REACH = 60  # frames from a change
SHORTEST, BRIDGED = 12, 20  # frames


def second_talkers(first: np.ndarray, talking: np.ndarray, overlap: np.ndarray) -> np.ndarray:
    """For each frame, -1 or the talker nearest in time who is not the `first` one."""
    second = np.full(len(first), -1)
    for talker in np.unique(first[overlap > NEAR_CHANGE]):
        own, others = np.flatnonzero(first == talker), np.flatnonzero(talking & (first != talker))
        if len(others):
            closest = nearest(others, own)
            needed = np.where(np.abs(closest - own) < REACH, NEAR_CHANGE, ELSEWHERE)
            second[own] = np.where(overlap[own] > needed, first[closest], -1)
    heard = np.flatnonzero(second >= 0)
    two = np.flatnonzero(speech_mask(second >= 0, SHORTEST, BRIDGED))
    smooth = np.full(len(first), -1)
    smooth[two] = second[nearest(heard, two)] if len(two) else -1
    return np.where(smooth == first, -1, smooth)
