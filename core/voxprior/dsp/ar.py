"""Autoregressive models: s[n] = a . (s[n-1], ..., s[n-P]) + innovation."""

from functools import cache

import numpy as np

from voxprior.dsp.compiled import exact_kernel
from voxprior.dsp.stft import MODEL_BINS, TINY_POWER, bin_weights

WHITE_FLOOR = 1e-5  # of the power, added so that an empty band cannot make the fit singular


@cache
def cosines(order: int, bins: int = MODEL_BINS) -> np.ndarray:
    """cos(2 pi f lag / N), as (order + 1, bins)."""
    return np.cos(np.outer(np.arange(order + 1), np.linspace(0, np.pi, bins)))


def autocorrelation(powers: np.ndarray, order: int) -> np.ndarray:
    """Lags 0 to `order` of (..., bins) power spectra."""
    bins = powers.shape[-1]
    return powers @ (cosines(order, bins) * bin_weights(bins) / (2 * bins - 2)).T


def fit_ar(powers: np.ndarray, order: int) -> tuple[np.ndarray, np.ndarray]:
    """Coefficients (frames, order) and innovation variances of (frames, bins) power spectra."""
    lags = autocorrelation(powers, order)
    lags[:, 0] = lags[:, 0] * (1 + WHITE_FLOOR) + TINY_POWER
    return levinson(lags)


@exact_kernel
def levinson(lags: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    frames, order = lags.shape[0], lags.shape[1] - 1
    coefficients, variances = np.zeros((frames, order)), np.empty(frames)
    previous = np.empty(order)
    for t in range(frames):
        a, variance = coefficients[t], lags[t, 0]
        for m in range(order):
            reflection = lags[t, m + 1]
            for i in range(m):
                reflection -= a[i] * lags[t, m - i]
                previous[i] = a[i]
            reflection /= variance
            for i in range(m):
                a[i] -= reflection * previous[m - 1 - i]
            a[m] = reflection
            variance *= 1 - reflection**2
        variances[t] = variance
    return coefficients, variances


def error_filter(coefficients: np.ndarray) -> np.ndarray:
    """c = (1, -a)."""
    return np.concatenate([np.ones_like(coefficients[..., :1]), -coefficients], axis=-1)


def ar_shape(coefficients: np.ndarray, bins: int = MODEL_BINS) -> np.ndarray:
    """1 / |A(f)|^2: the spectrum at unit innovation variance."""
    return np.abs(np.fft.rfft(error_filter(coefficients), 2 * bins - 2)) ** -2
