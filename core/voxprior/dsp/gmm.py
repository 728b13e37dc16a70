"""Gaussian mixtures, with full or diagonal covariances.

A point enters only through its moments (1, x, x x'), so scoring is one matrix product, an
uncertain point is scored by its expected moments, and statistics from separate data add up.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np


def outer_moments(points: np.ndarray, covariances: np.ndarray | float = 0.0) -> np.ndarray:
    second = points[:, :, None] * points[:, None, :] + covariances
    return np.hstack([np.ones((len(points), 1)), points, second.reshape(-1, points.shape[1] ** 2)])


def normalise(log_weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Probabilities along the last axis, and the log of what they summed to."""
    peak = log_weights.max(axis=-1, keepdims=True)
    weights = np.exp(np.maximum(log_weights - peak, -60))  # denormal numbers are slow
    total = weights.sum(axis=-1, keepdims=True)
    return weights / total, (peak + np.log(total))[..., 0]


@dataclass(frozen=True)
class Gmm:
    weights: np.ndarray  # (components,)
    means: np.ndarray  # (components, dimensions)
    covariances: np.ndarray  # (components, dimensions, dimensions), or diagonals only

    @property
    def diagonal(self) -> bool:
        return self.covariances.ndim == 2

    def moments(self, points: np.ndarray) -> np.ndarray:
        if self.diagonal:
            return np.hstack([np.ones_like(points[:, :1]), points, points**2])
        return outer_moments(points)

    @cached_property
    def natural(self) -> np.ndarray:
        """(components, moments): ln(weight x density) is its product with a point's moments."""
        if self.diagonal:
            precisions = 1 / self.covariances
            pull, log_volume = precisions * self.means, np.log(self.covariances).sum(axis=1)
        else:
            precisions = np.linalg.inv(self.covariances)
            pull = np.einsum("kij,kj->ki", precisions, self.means)
            log_volume = np.linalg.slogdet(self.covariances)[1]
        spread = log_volume + (pull * self.means).sum(axis=1) + pull.shape[1] * np.log(2 * np.pi)
        constant = np.log(self.weights) - spread / 2
        return np.column_stack([constant, pull, -precisions.reshape(len(pull), -1) / 2])

    def posterior(self, moments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each point's responsibilities and log-likelihood."""
        return normalise(moments @ self.natural.T.astype(moments.dtype))

    def statistics(self, points: np.ndarray) -> np.ndarray:
        """The E step: moments summed under each component's responsibilities."""
        moments = self.moments(points)
        return self.posterior(moments)[0].T @ moments

    def adapted(self, statistics: np.ndarray, relevance: float) -> Self:
        """The M step, with each component's present self counting as `relevance` points."""
        own = self.moments(self.means)
        dimensions = self.means.shape[1]
        own[:, 1 + dimensions :] += self.covariances.reshape(len(own), -1)
        total = statistics + relevance * own
        counts, expected = total[:, 0], total / total[:, :1]
        means = expected[:, 1 : 1 + dimensions]
        central = (expected - self.moments(means))[:, 1 + dimensions :]
        return type(self)(counts / counts.sum(), means, central.reshape(self.covariances.shape))

    @classmethod
    def fit(
        cls, points: np.ndarray, components: int, *, diagonal: bool, iterations: int, seed: int = 0
    ) -> Self:
        """Expectation maximisation, from randomly chosen points."""
        means = np.random.default_rng(seed).choice(points, components, replace=False)
        spread = points.var(axis=0) if diagonal else np.cov(points.T)
        gmm = cls(np.full(components, 1 / components), means, np.stack([spread] * components))
        for _ in range(iterations):
            parts = np.array_split(points, len(points) // 4096 + 1)
            gmm = gmm.adapted(np.sum([gmm.statistics(part) for part in parts], axis=0), 1)
        return gmm
