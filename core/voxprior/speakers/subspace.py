"""Speaker GMMs as low-rank adaptations of a background GMM (i-vectors; Dehak et al., 2011)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voxprior.dsp.gmm import Gmm


@dataclass(frozen=True)
class Subspace:
    background: Gmm
    basis: np.ndarray  # (components, dimensions, rank): shifts of the means, in their deviations

    def statistics(self, shares: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each component's count of the points, and their summed, standardised offset from it."""
        counts, gmm = shares.sum(axis=0), self.background
        offsets = (shares.T @ points - counts[:, None] * gmm.means) / np.sqrt(gmm.covariances)
        return counts, offsets.astype(np.float32).ravel()

    def posterior(self, counts: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The means and precisions of the coordinates, for a batch of statistics."""
        rank = self.basis.shape[-1]
        precisions = (counts @ self._grams).reshape(-1, rank, rank) + np.eye(rank, dtype="f4")
        pulls = offsets @ self.basis.reshape(-1, rank)
        return np.linalg.solve(precisions, pulls[..., None])[..., 0], precisions

    @cached_property
    def _grams(self) -> np.ndarray:
        return (self.basis.mT @ self.basis).reshape(len(self.basis), -1)
