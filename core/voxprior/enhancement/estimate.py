"""What every enhancer takes and gives."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from voxprior.dsp import stft
from voxprior.dsp.spectra import Spectra


class Estimate(NamedTuple):
    """All that is believed of one channel of one chunk."""

    noisy: Spectra
    speech: np.ndarray  # spectra, on the recording's own bins
    presence: np.ndarray  # the probability, per frame, that somebody is talking
    posteriors: np.ndarray  # (frames, states)
    states: Sequence[str]
    versions: tuple[str, ...]  # of the bundles that made it
    bound: np.ndarray | None = None  # by iteration, where a variational loop ran
    noise: np.ndarray | None = None  # paper N's PSD, where it was asked for
    dry: np.ndarray | None = None  # the speech without the room's echo, likewise

    @property
    def talking(self) -> np.ndarray:
        """The frames that hold speech."""
        return np.flatnonzero(self.presence > 0.5)

    @property
    def own_talking(self) -> np.ndarray:
        """Those among them that the chunk answers for."""
        first, stop, _ = self.noisy.core.indices(len(self.presence))
        return first + np.flatnonzero(self.presence[first:stop] > 0.5)

    def wideband_speech(self, frames: np.ndarray) -> np.ndarray:
        return stft.fit_bins(self.speech[frames, : stft.MODEL_BINS], stft.MODEL_BINS)


Enhancer = Callable[[Spectra], Estimate]
