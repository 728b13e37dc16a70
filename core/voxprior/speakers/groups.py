"""Groups of speech that are each one talker's, and which of them are the same talker's."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from voxprior.speakers.scoring import Points, Space, trial_features

WINDOW_SECONDS = 1.5  # of speech, whose mean scatters with unit variance on the talkers' axes
DRIFT = 0.04  # how far one voice wanders, against how far voices lie apart
# The log odds of one talker, by logistic regression on simulated meetings: the weights of the
# distance's evidence, of the likeness against the cohort, of the doubt, and of one.
WEIGHTS = 1.14, 0.2, 2.48, -1.55
OTHER_CHANNEL = -2.0  # the sides of a call are seldom one person


class Group(NamedTuple):
    seconds: float
    total: np.ndarray  # of its windows' embeddings, each weighted by its seconds
    channel: int = 0


class TalkerSpace(NamedTuple):
    """A PLDA model. On its axes, one talker's windows scatter with unit variance."""

    axes: np.ndarray
    between: np.ndarray  # the variances of the centres of one meeting's talkers
    cohort: Space

    def points(self, seconds: np.ndarray, totals: np.ndarray) -> tuple[np.ndarray, Points]:
        parts = np.column_stack([totals, np.zeros_like(seconds), seconds])
        return totals / seconds[:, None] @ self.axes, self.cohort.points(parts)

    def distance_evidence(self, differences: np.ndarray, shortness: np.ndarray) -> np.ndarray:
        """The log-likelihood ratio of one talker against two, tamed, as the model is too sure."""
        same = 2 * DRIFT * self.between + WINDOW_SECONDS * shortness[:, None]
        other, squares = same + 2 * self.between, differences**2
        ratios = (np.log(other / same) + squares / other - squares / same).sum(axis=1) / 2
        return np.arcsinh(ratios / 10)


def join(groups: Sequence[Group], space: TalkerSpace, least: int, most: int) -> np.ndarray:
    """Each group's talker. The likeliest pair is joined, again and again."""
    seconds, totals, places = map(np.array, zip(*groups, strict=True))
    channels, talkers = np.equal.outer(places, np.unique(places)), np.arange(len(groups))
    centres, points = space.points(seconds, totals)

    def log_odds(one: int) -> np.ndarray:
        distance = space.distance_evidence(centres - centres[one], 1 / seconds + 1 / seconds[one])
        likeness, _, doubt, *_ = trial_features(Points(*(x[[one]] for x in points)), points)
        odds = np.dot(WEIGHTS, [distance, likeness[0], doubt[0], np.ones_like(distance)])
        odds += OTHER_CHANNEL * ~(channels @ channels[one])
        return np.where((talkers == np.arange(len(groups))) & (talkers != one), odds, -np.inf)

    scores = np.array([log_odds(one) for one in range(len(groups))])
    for count in range(len(groups), least, -1):
        kept, gone = divmod(int(scores.argmax()), len(groups))
        if scores[kept, gone] < 0 and count <= most:
            break
        for sums in (seconds, totals, channels):
            sums[kept] += sums[gone]
        centre, point = space.points(seconds[[kept]], totals[[kept]])
        for column, value in zip([centres, *points], [centre, *point], strict=True):
            column[kept] = value[0]
        talkers[talkers == gone] = kept
        scores[gone] = scores[:, gone] = -np.inf
        scores[kept] = scores[:, kept] = log_odds(kept)
    return np.unique(talkers, return_inverse=True)[1]
