"""How the figures are computed."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import scipy.signal

GRID = 0.01  # seconds, for comparing segments


def si_sdr(clean: np.ndarray, estimate: np.ndarray) -> float:
    target = clean * (estimate @ clean) / (clean @ clean)
    return float(10 * np.log10(np.sum(target**2) / np.sum((estimate - target) ** 2)))


def snr(clean: np.ndarray, estimate: np.ndarray) -> float:
    return float(10 * np.log10(np.sum(clean**2) / np.sum((estimate - clean) ** 2)))


def density(samples: np.ndarray) -> np.ndarray:
    """Periodograms on the API's scale and frames, by SciPy and not by the code under test."""
    padded = np.pad(samples.astype(np.float64), 256)
    return scipy.signal.spectrogram(padded, 16000, "hann", 512, 256, detrend=False)[2].T


def noise_error(noise: np.ndarray, psd: np.ndarray) -> float:
    """The mean absolute error in dB over bins 2 to 224, against the smoothed true periodogram."""
    truth = density(noise)
    for _ in ("forwards", "backwards"):
        truth = scipy.signal.lfilter([0.2], [1, -0.8], truth, axis=0, zi=0.8 * truth[:1])[0][::-1]
    ratio = (truth + 1e-20) / (psd[: len(truth)] + 1e-20)
    return float(np.abs(10 * np.log10(ratio[:, 2:225])).mean())


def on_grid(spans: Iterable[Any], seconds: float) -> np.ndarray:
    """Who talks in each 10 ms: a name, `?` for speech without one, or an empty string."""
    labels = np.full(round(seconds / GRID), "", object)
    for span in spans:
        labels[round(span.start / GRID) : round(span.end / GRID)] = span.speaker or "?"
    return labels
