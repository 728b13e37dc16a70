"""A source-filter vocoder: pulses and breath through a spectral envelope, frame by frame."""

import numpy as np
import scipy.fft
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from training.corpus import RATE
from voxprior.dsp import stft

HOP = stft.MODEL_HOP
HERTZ = np.linspace(0, RATE / 2, stft.MODEL_BINS, dtype="f4")
CEPSTRA = 44  # resolves formants, and no pitch below 360 Hz


def envelopes(samples: np.ndarray) -> np.ndarray:
    """Log amplitudes without the harmonics, (frames, bins)."""
    powers = stft.power(stft.analyse(stft.split_frames(samples, HOP)))
    return 0.5 * np.log(maximum_filter1d(powers, 5) + 1e-7 * powers.mean() + 1e-20)


def at(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Rows at fractional places."""
    below = np.clip(places, 0, len(values) - 2).astype(int)
    rest = np.clip(places - below, 0, 1).astype("f4").reshape(-1, *[1] * (values.ndim - 1))
    return values[below] * (1 - rest) + values[below + 1] * rest


def wander(rng: Generator, frames: int, smoothness: float) -> np.ndarray:
    """A slow random track of about unit deviation."""
    return gaussian_filter1d(rng.standard_normal(frames), smoothness) * (3.5 * smoothness) ** 0.5


def render(
    rng: Generator, envelope: np.ndarray, pitch: np.ndarray, breath: np.ndarray, jitter: float = 0
) -> np.ndarray:
    """`pitch` is in hertz for each frame, and `breath` the share of each bin's power in noise."""
    length = (len(envelope) - 1) * HOP
    hertz = at(pitch, np.arange(length) / HOP)
    hertz *= 1 + jitter * at(rng.standard_normal(length // 48 + 2), np.arange(length) / 48)
    phase = (2 * np.pi * (np.cumsum(hertz / RATE) % 1) + 1e-3).astype("f4")
    fade, count = np.modf((0.49 * RATE / hertz).astype("f4"))
    pulses = np.sin((count + 0.5) * phase) / (2 * np.sin(phase / 2)) - 0.5
    pulses = np.clip(pulses, -count, count) + fade * np.cos((count + 1) * phase)
    noise = rng.standard_normal(length, "f4")
    sources = np.stack([pulses * np.sqrt(2 / (count + fade)), noise])
    voiced, unvoiced = stft.analyse(stft.split_frames(sources, HOP))
    breath = np.clip(breath, 0, 1).astype("f4")
    source = voiced * np.sqrt(1 - breath) + unvoiced * np.sqrt(breath)
    return stft.synthesise(source * _minimum_phase(envelope.astype("f4")))


def _minimum_phase(envelope: np.ndarray) -> np.ndarray:
    cepstra = scipy.fft.irfft(envelope)[:, :CEPSTRA]
    cepstra[:, 1:] *= 2
    return np.exp(scipy.fft.rfft(cepstra, 2 * HOP))
