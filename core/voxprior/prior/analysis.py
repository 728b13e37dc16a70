"""Views of one channel of one chunk. Each is computed when first needed, and only once."""

from functools import cached_property

import numpy as np

from voxprior.dsp import stft
from voxprior.prior.network import Prior, predict


class Analysis:
    def __init__(
        self, samples: np.ndarray, hop: int = stft.MODEL_HOP, core: slice = slice(None)
    ) -> None:
        self.frames = stft.split_frames(samples, hop)
        self.core = core  # the other frames are context

    @cached_property
    def spectra(self) -> np.ndarray:
        """Up to the recording's own Nyquist frequency."""
        return stft.analyse(self.frames)

    @cached_property
    def periodogram(self) -> np.ndarray:
        return stft.periodogram(self.frames)

    @cached_property
    def wideband(self) -> np.ndarray:
        """The spectra from 0 to 8 kHz, which is what the models read."""
        return stft.fit_bins(self.spectra, stft.MODEL_BINS)

    @cached_property
    def prior(self) -> Prior:
        return predict(self.wideband)

    @cached_property
    def speech_frames(self) -> np.ndarray:
        return np.flatnonzero(self.prior.presence > 0.5)

    @cached_property
    def own_speech_frames(self) -> np.ndarray:
        first, stop, _ = self.core.indices(len(self.frames))
        return self.speech_frames[(first <= self.speech_frames) & (self.speech_frames < stop)]

    def samples_at_model_rate(self) -> np.ndarray:
        return stft.synthesise(self.wideband)
