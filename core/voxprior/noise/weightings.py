"""A sound level meter's filters: A-weighting (IEC 61672) and octave bands (IEC 61260)."""

import numpy as np
import scipy.fft

from voxprior.dsp import stft

OCTAVES = (31.5, 63, 125, 250, 500, 1000, 2000, 4000, 8000, 16000)  # by their nominal centres
OCTAVE, ORDER = 10**0.3, 4  # the standard's ratio, and the order of our Butterworth bands
LOW_BINS, FINER = 16, 16  # below 500 Hz, the spectrum is also looked at in steps of 2 Hz
LOBE = 3  # bins on each side, over which the Hann window spreads a tone


def octaves_at(rate: int) -> list[float]:
    """Those that lie under the Nyquist frequency."""
    return [centre for centre in OCTAVES if centre * OCTAVE**0.5 < 0.52 * rate]


def responses(hertz: np.ndarray, rate: int) -> np.ndarray:
    """Power gains, (frequencies, 1 + octaves): the A-weighting, and then each band."""
    hertz = np.maximum(hertz, 1e-3)[:, None]
    low, mid, high, top = (hertz**2 + pole**2 for pole in (20.6, 107.7, 737.9, 12194))
    a_weighting = 10**0.2 * (12194**2 * hertz**4 / (low * top)) ** 2 / (mid * high)
    ratios = hertz / (1000 * OCTAVE ** (np.arange(len(octaves_at(rate))) - OCTAVES.index(1000)))
    detuning = (ratios - 1 / ratios) / (OCTAVE**0.5 - OCTAVE**-0.5)
    return np.hstack([a_weighting, 1 / (1 + detuning ** (2 * ORDER))])


def bin_weights(samples: np.ndarray, hop: int, rate: int) -> np.ndarray:
    """`responses` for the bins of a PSD of `samples`, which are (channels, samples).

    The filters change much within a low bin, so each is weighted by where its power really lies.
    """
    weights, size = responses(np.arange(hop + 1) * rate / (2 * hop), rate), 2 * hop * FINER
    if samples.shape[1] < size:
        return weights
    frames = np.lib.stride_tricks.sliding_window_view(samples, size, axis=1)[:, :: size // 2]
    window, places = stft.sine_window(size // 2) ** 2, np.arange((LOW_BINS + LOBE) * FINER) / FINER
    fine = stft.power(scipy.fft.rfft(frames * window)[..., : len(places)]).mean(axis=(0, 1))
    bins = np.arange(LOW_BINS)[:, None]
    reaching = (_leak(bins - places) + _leak(bins + places)) * (fine + stft.TINY_POWER)
    shares = reaching / reaching.sum(axis=1, keepdims=True)
    weights[:LOW_BINS] = shares @ responses(places * rate / (2 * hop), rate)
    return weights


def _leak(bins: np.ndarray) -> np.ndarray:
    """The Hann window's power response."""
    return (np.sinc(bins) + (np.sinc(bins - 1) + np.sinc(bins + 1)) / 2) ** 2
