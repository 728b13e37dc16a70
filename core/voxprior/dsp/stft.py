"""The short-time Fourier transform: 32 ms windows, with frame t centred on t x 16 ms.

Bins lie 31.25 Hz apart at every sample rate, so the models read the first 257 of any recording and
nothing is resampled. Spectra are scaled so that white noise of variance v has mean power v.
"""

from functools import lru_cache

import numpy as np
import scipy.fft

from voxprior.dsp.compiled import shared

HOP_SECONDS = 0.016
MODEL_RATE = 16000
MODEL_HOP = 256
MODEL_BINS = MODEL_HOP + 1
TINY_POWER = 1e-20  # stands in for the power of digital silence


def hop_length(rate: int) -> int:
    return round(rate * HOP_SECONDS)


def frame_count(length: int, hop: int) -> int:
    """How many frames it takes to put every sample under two of them."""
    return -(-length // hop) + 1


def split_frames(samples: np.ndarray, hop: int) -> np.ndarray:
    """(..., samples) -> (..., frames, 2 hop), with zeros beyond both ends."""
    length = samples.shape[-1]
    padded = np.zeros((*samples.shape[:-1], (frame_count(length, hop) + 1) * hop), np.float32)
    padded[..., hop : hop + length] = samples
    return np.lib.stride_tricks.sliding_window_view(padded, 2 * hop, axis=-1)[..., ::hop, :]


def sine_window(hop: int) -> np.ndarray:
    """The root of the periodic Hann window; used twice, it sums to one."""
    return np.sin(np.pi * np.arange(2 * hop) / (2 * hop)).astype(np.float32)


def analyse(frames: np.ndarray) -> np.ndarray:
    """The spectra that `synthesise` inverts: (..., frames, hop + 1)."""
    return scipy.fft.rfft(frames * _windows(frames.shape[-1] // 2)[0])


def periodogram(frames: np.ndarray) -> np.ndarray:
    """Power under the Hann window, whose lower leakage suits PSD estimates."""
    return power(scipy.fft.rfft(frames * _windows(frames.shape[-1] // 2)[1]))


def synthesise(spectra: np.ndarray) -> np.ndarray:
    """The samples from the first frame's centre to the last one's: (..., (frames - 1) hop)."""
    hop, frames = spectra.shape[-1] - 1, restore(spectra)
    return (frames[..., :-1, hop:] + frames[..., 1:, :hop]).reshape(*spectra.shape[:-2], -1)


def restore(spectra: np.ndarray) -> np.ndarray:
    """Frames that add up to the signal, once they overlap by half."""
    return scipy.fft.irfft(spectra) * _windows(spectra.shape[-1] - 1)[2]


@shared
def power(spectra: np.ndarray) -> np.ndarray:
    return spectra.real**2 + spectra.imag**2


def fit_bins(spectra: np.ndarray, bins: int) -> np.ndarray:
    """Cut the last axis to `bins`, or extend it with zeros."""
    missing = bins - spectra.shape[-1]
    if missing <= 0:
        return spectra[..., :bins]
    return np.concatenate([spectra, np.zeros((*spectra.shape[:-1], missing), spectra.dtype)], -1)


def bin_weights(bins: int) -> np.ndarray:
    """1, 2, ..., 2, 1: how many bins of the full DFT each one-sided bin stands for."""
    weights = np.full(bins, 2, np.float32)
    weights[[0, -1]] = 1
    return weights


@lru_cache
def _windows(hop: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For analysis, for periodograms, and for synthesis."""
    sine, hann = sine_window(hop), sine_window(hop) ** 2
    return sine / np.linalg.norm(sine), hann / np.linalg.norm(hann), sine * hop**0.5
