"""The shipped speaker model: states that are computed once, and pooled over any stretch."""

from collections.abc import Sequence

import numpy as np

from voxprior import models
from voxprior.enhancement.estimate import Estimate
from voxprior.speakers.embedder import Embed, unit
from voxprior.speakers.features import NARROW_BINS, blend, log_mels

STRIDE = 2  # frames to a state


class ShippedEmbedder:
    step_frames = 25

    def __init__(self, bundle: models.Bundle = models.VOICEPRINT) -> None:
        self._bundle, self.version = bundle, bundle.version
        self._arrays = {name: array.astype(np.float32) for name, array in bundle.arrays.items()}
        self.cohort = self._arrays["cohort"]
        self.size = self.cohort.shape[1]

    def read(self, found: Estimate, narrow: bool) -> Embed:
        talking = found.talking
        spectra = blend(found.wideband_speech(talking), found.noisy.wideband[talking])
        if narrow:
            spectra[:, NARROW_BINS:] = 0
        (states,), (attention,) = self._bundle.run(logs=log_mels(spectra)[None])
        groups = states.reshape(*attention.shape, -1).transpose(1, 0, 2)  # by attention head
        moments = np.concatenate([groups, groups**2], axis=2)

        def embed(stretches: Sequence[np.ndarray]) -> np.ndarray:
            pooled = []
            for frames in stretches:
                rows = np.searchsorted(talking, frames[::STRIDE]) // STRIDE
                span = slice(rows[0], rows[-1] + 1)
                weights = attention[span].T * np.bincount(rows - rows[0]).astype(np.float32)
                pooled.append(weights[:, None] @ moments[:, span] / weights.sum(1)[:, None, None])
            mean, square = (x.reshape(len(pooled), -1) for x in np.split(np.array(pooled), 2, -1))
            return unit(self._head(np.hstack([mean, np.sqrt(np.abs(square - mean**2) + 1e-3)])))

        return embed

    def _head(self, statistics: np.ndarray) -> np.ndarray:
        hidden = np.maximum(statistics @ self._arrays["hidden"] + self._arrays["hidden_bias"], 0)
        return hidden @ self._arrays["output"] + self._arrays["output_bias"]
