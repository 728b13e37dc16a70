"""One channel of one chunk, in the frequency domain."""

from functools import cached_property

import numpy as np

from voxprior.dsp import stft


class Spectra:
    """Every array is (frames, bins)."""

    def __init__(
        self,
        samples: np.ndarray,
        hop: int = stft.MODEL_HOP,
        core: slice = slice(None),
        scale: float = 1,
    ) -> None:
        self._frames = stft.split_frames(samples, hop)
        self.core = core  # the other frames are context
        self.scale = scale  # multiplies the samples back to their true size
        self.whole = stft.analyse(self._frames)  # up to the recording's own Nyquist frequency
        self.wideband = stft.fit_bins(self.whole, stft.MODEL_BINS)  # 0 to 8 kHz, for the models

    def __len__(self) -> int:
        return len(self._frames)

    @cached_property
    def periodogram(self) -> np.ndarray:
        return stft.periodogram(self._frames)
