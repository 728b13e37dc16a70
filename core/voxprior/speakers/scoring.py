"""Where voiceprints are compared: by their cosine, against how well others match them.

This is adaptive score normalisation. A microphone, a language or a common kind of voice makes many
speakers seem alike, and the nearest speakers of a cohort show by how much.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from voxprior.speakers.embedder import unit

RIVALS = 100  # the nearest of the cohort
LONGEST_SECONDS = 20  # more speech from the same session adds little, and trials are no longer


class Points(NamedTuple):
    directions: np.ndarray  # (voiceprints, size)
    seconds: np.ndarray
    usual: np.ndarray  # the mean of each one's cosines with its rivals
    spread: np.ndarray  # and their deviation


class Space:
    def __init__(self, mean: np.ndarray, cohort: np.ndarray) -> None:
        """With an empty `cohort`, cosines are left as they are."""
        self._mean = mean.astype(np.float32)
        self._cohort = unit(cohort - self._mean)

    def points(self, prints: Sequence[np.ndarray]) -> Points:
        sums = np.array(prints, np.float32).reshape(-1, len(self._mean) + 1)
        vectors, seconds = sums[:, :-1], np.maximum(sums[:, -1], 1e-3)
        directions = unit(vectors / seconds[:, None] - self._mean)
        if not len(self._cohort):
            return Points(directions, seconds, np.zeros_like(seconds), np.ones_like(seconds))
        rivals = np.sort(directions @ self._cohort.T)[:, -RIVALS:]
        return Points(directions, seconds, rivals.mean(axis=1), rivals.std(axis=1) + 1e-6)


def trial_features(first: Points, second: Points) -> list[np.ndarray]:
    """Each is (first, second). Little speech lowers a true match's cosine, and its worth."""
    cosines = (second.directions @ first.directions.T).T
    likeness = (cosines - second.usual) / second.spread
    likeness += (cosines - first.usual[:, None]) / first.spread[:, None]
    inverses = (1 / np.clip(points.seconds, 1, LONGEST_SECONDS) for points in (first, second))
    doubt = np.sqrt(np.add.outer(*inverses))
    return [likeness, likeness * doubt, doubt, np.ones_like(doubt)]
