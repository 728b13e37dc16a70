"""The shipped speaker model: states that are computed once, and pooled over any stretch."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from voxprior import models
from voxprior.dsp.compiled import kernel
from voxprior.enhancement.estimate import Estimate
from voxprior.speakers.embedder import Embed, unit
from voxprior.speakers.features import NARROW_BINS, blend, log_mels
from voxprior.speakers.groups import TalkerSpace
from voxprior.speakers.scoring import Space

STRIDE = 2  # frames to a state


class ShippedEmbedder:
    def __init__(self, bundle: models.Bundle = models.VOICEPRINT) -> None:
        self._bundle, self.version = bundle, bundle.version
        self._arrays = {name: array.astype(np.float32) for name, array in bundle.arrays.items()}
        self.cohort = self._arrays["cohort"]
        self.size = self.cohort.shape[1]

    @cached_property
    def talker_space(self) -> TalkerSpace:
        cohort = Space(self.cohort.mean(axis=0), self.cohort)
        return TalkerSpace(self._arrays["talker_axes"], self._arrays["between"], cohort)

    def read(self, found: Estimate, narrow: bool) -> Embed:
        talking = found.talking
        spectra = blend(found.wideband_speech(talking), found.noisy.wideband[talking])
        if narrow:
            spectra[:, NARROW_BINS:] = 0
        (states,), (attention,) = self._bundle.run(logs=log_mels(spectra)[None])

        def embed(stretches: Sequence[np.ndarray]) -> np.ndarray:
            rows = [frames[::STRIDE] for frames in stretches]
            places = np.searchsorted(talking, np.concatenate(rows)) // STRIDE
            ends = np.cumsum(list(map(len, rows)))
            return unit(self._head(_pool(states, attention, places, ends)))

        return embed

    def _head(self, statistics: np.ndarray) -> np.ndarray:
        hidden = np.maximum(statistics @ self._arrays["hidden"] + self._arrays["hidden_bias"], 0)
        return hidden @ self._arrays["output"] + self._arrays["output_bias"]


@kernel
def _pool(
    states: np.ndarray, attention: np.ndarray, rows: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    """The means and then the deviations of each stretch of `rows`, each head weighing its own."""
    heads = attention.shape[1]
    size = states.shape[1] // heads
    pooled = np.zeros((len(ends), 2, heads, size), np.float32)
    for stretch, end in enumerate(ends):
        for head in range(heads):
            mean, square, total = pooled[stretch, 0, head], pooled[stretch, 1, head], np.float32(0)
            for row in rows[ends[stretch - 1] if stretch else 0 : end]:
                weight, values = attention[row, head], states[row, head * size :]
                total += weight
                for n in range(size):
                    mean[n] += weight * values[n]
                    square[n] += weight * values[n] * values[n]
            for n in range(size):
                mean[n] /= total
                square[n] = np.sqrt(abs(square[n] / total - mean[n] ** 2) + np.float32(1e-3))
    return pooled.reshape(len(ends), -1)
