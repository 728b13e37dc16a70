"""Codebooks of AR spectral shapes, matched under the gain-optimised Itakura-Saito distance."""

from functools import cache

import numpy as np

from voxprior import models
from voxprior.dsp.ar import ar_shape
from voxprior.dsp.stft import bin_weights


class Codebook:
    def __init__(self, coefficients: np.ndarray, bins: int) -> None:
        """`bins` under 257 keeps the low part of each shape, for narrow-band audio."""
        weights = bin_weights(bins) / (2 * bins - 2)
        shapes = ar_shape(coefficients)[:, :bins]
        # With a geometric mean of one, the best gain alone ranks the entries.
        self.shapes = (shapes / np.exp(np.log(shapes) @ weights)[:, None]).astype(np.float32)
        self._inverses = (weights / self.shapes).T

    def gains(self, powers: np.ndarray) -> np.ndarray:
        """(frames, entries): each entry's best variance; the smallest is the nearest entry's."""
        return powers @ self._inverses

    def nearest(self, powers: np.ndarray, count: int) -> list[np.ndarray]:
        """Each frame's `count` nearest entries at their best gains, as (frames, bins) PSDs."""
        gains = self.gains(powers)
        ranked = np.argsort(gains, axis=1)[:, :count].T
        frames = np.arange(len(powers))
        return [self.shapes[entries] * gains[frames, entries][:, None] for entries in ranked]


@cache
def shipped(name: str, bins: int) -> Codebook:
    return Codebook(models.CLASSIC.arrays[f"{name}_codebook"], bins)
