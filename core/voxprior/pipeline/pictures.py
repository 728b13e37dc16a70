"""Spectrograms of bounded size, gathered while a job runs."""

from collections.abc import Sequence

import numpy as np

from voxprior.dsp import stft
from voxprior.dsp.chunks import Chunk
from voxprior.dsp.pooling import Pooled

COLUMNS, ROWS = 1000, 128


class Spectrograms:
    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._pooled: dict[str, Pooled] = {}

    def add(self, name: str, chunk: Chunk, channels: Sequence[np.ndarray]) -> None:
        group = chunk.hop // ROWS or 1
        bins = chunk.hop // group * group
        powers = np.mean([stft.power(channel[chunk.core, :bins]) for channel in channels], axis=0)
        rows = np.mean([powers[:, offset::group] for offset in range(group)], axis=0)
        density = 2 * chunk.power_scale / self._rate
        self._pooled.setdefault(name, Pooled(COLUMNS)).add(rows * density)

    def arrays(self) -> dict[str, np.ndarray]:
        """Densities in decibels, (times, frequencies), up to the Nyquist frequency."""
        return {
            name: (10 * np.log10(pooled.means() + 1e-30)).astype(np.float16)
            for name, pooled in self._pooled.items()
        }
