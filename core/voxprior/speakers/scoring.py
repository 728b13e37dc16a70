"""Where voiceprints are compared: in a band that both have, by their cosine, against how well
others match them.

This is adaptive score normalisation. A microphone, a language or a common kind of voice makes many
speakers seem alike, and the nearest voices of a cohort show by how much.
"""

from typing import NamedTuple

import numpy as np

from voxprior.speakers.embedder import unit

RIVALS = 100  # the nearest of the cohort
LONGEST_SECONDS = 20  # more speech from the same session adds little, and trials are no longer
FEATURES, CONSTANT = 6, 3  # how many a trial has, and which of them is always one


class Points(NamedTuple):
    directions: np.ndarray  # (voiceprints, size)
    seconds: np.ndarray
    noise: np.ndarray  # its share of the amplitude
    usual: np.ndarray  # the mean of each one's cosines with its rivals
    spread: np.ndarray  # and their deviation


class Space:
    def __init__(self, mean: np.ndarray, cohort: np.ndarray) -> None:
        """With an empty `cohort`, cosines are left as they are."""
        self._mean = mean.astype(np.float32)
        self._cohort = unit(cohort - self._mean)

    def points(self, parts: np.ndarray) -> Points:
        """From one band's part of each voiceprint."""
        seconds = parts[:, -1].astype(np.float32)
        means = parts[:, :-1].astype(np.float32) / np.maximum(seconds, 1e-3)[:, None]
        known = unit(means[:, :-1] - self._mean), seconds, np.sqrt(means[:, -1])
        if not len(self._cohort):
            return Points(*known, np.zeros_like(seconds), np.ones_like(seconds))
        rivals = np.sort(known[0] @ self._cohort.T)[:, -RIVALS:]
        return Points(*known, rivals.mean(axis=1), rivals.std(axis=1) + 1e-6)


def is_wide(wide: np.ndarray, narrow: np.ndarray) -> np.ndarray:
    """Whether voiceprints with these parts heard enough of their speech in the wide band."""
    return wide[:, -1] > narrow[:, -1] / 2


def trial_features(first: Points, second: Points) -> list[np.ndarray]:
    """Each is (first, second): the likeness, and then what shifts it between strangers.

    The second is there for release 0.1's calibrations, which weighed the first four.
    """
    cosines = (second.directions @ first.directions.T).T
    likeness = (cosines - second.usual) / second.spread
    likeness += (cosines - first.usual[:, None]) / first.spread[:, None]
    inverses = (1 / np.clip(points.seconds, 1, LONGEST_SECONDS) for points in (first, second))
    doubt = np.sqrt(np.add.outer(*inverses))
    noises = (pair.outer(first.noise, second.noise) for pair in (np.add, np.multiply))
    return [likeness, likeness * doubt, doubt, np.ones_like(doubt), *noises]
