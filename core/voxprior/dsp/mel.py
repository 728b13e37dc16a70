"""Mel filter banks and cepstra."""

from functools import cache

import numpy as np
import scipy.fft

from voxprior.dsp.stft import MODEL_BINS, MODEL_RATE, TINY_POWER


@cache
def mel_filters(count: int, low: float = 20, high: float = 7600) -> np.ndarray:
    """(257, count) triangles, evenly spaced and straight on the mel scale."""

    def mel(hertz: np.ndarray | float) -> np.ndarray:
        return np.log1p(np.divide(hertz, 700))

    edges, spacing = np.linspace(mel(low), mel(high), count + 2, retstep=True)
    bins = mel(np.linspace(0, MODEL_RATE / 2, MODEL_BINS))
    return np.maximum(0, 1 - np.abs(bins[:, None] - edges[1:-1]) / spacing).astype(np.float32)


def cepstra(log_mel: np.ndarray, count: int) -> np.ndarray:
    """Coefficients 1 to `count`. The zeroth is only the level."""
    return scipy.fft.dct(log_mel, norm="ortho")[..., 1 : count + 1]


def mfcc(powers: np.ndarray) -> np.ndarray:
    """Paper M's 13 coefficients, of (frames, 257) power spectra."""
    bands = powers @ mel_filters(26)
    return cepstra(np.log(bands + 1e-5 * bands.mean(axis=1, keepdims=True) + TINY_POWER), 13)
