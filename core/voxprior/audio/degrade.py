"""Simulated rooms, noise and telephones at 16 kHz, to calibrate and to train on."""

import io

import numpy as np
import scipy.fft
import soundfile
from numpy.random import Generator

from voxprior.dsp.stft import MODEL_RATE as RATE


def diffuse_room(rng: Generator) -> np.ndarray:
    """A direct sound, a few reflections, and a tail whose highs die first."""
    time = np.arange(RATE, dtype="f4") / RATE
    rt60 = rng.uniform(0.15, 1.0)
    hertz = scipy.fft.rfftfreq(RATE, 1 / RATE)
    spectrum = scipy.fft.rfft(rng.standard_normal(RATE))
    lows = 1 / (1 + (hertz / rng.uniform(700, 4000)) ** 2)
    tail = sum(
        scipy.fft.irfft(spectrum * share) * 1e-3 ** (time / decay)
        for share, decay in [(lows, rt60), (1 - lows, rt60 * rng.uniform(0.4, 1))]
    )
    tail *= np.where(rng.random(RATE) < (time / rng.uniform(0.02, 0.08)) ** 2 + 0.01, 1, 0)
    tail *= 10 ** (rng.uniform(-8, 10) / 20) / np.linalg.norm(tail)
    tail[0] = 1
    return (tail / np.linalg.norm(tail)).astype("f4")


def in_room(samples: np.ndarray, response: np.ndarray) -> np.ndarray:
    size = scipy.fft.next_fast_len(len(samples) + len(response), real=True)
    spectrum = scipy.fft.rfft(samples, size) * scipy.fft.rfft(response, size)
    return scipy.fft.irfft(spectrum, size)[: len(samples)]


def coloured_noise(rng: Generator, length: int) -> np.ndarray:
    slope = (scipy.fft.rfftfreq(length, 1 / RATE) + rng.uniform(50, 800)) ** -rng.uniform(0, 1.3)
    return scipy.fft.irfft(scipy.fft.rfft(rng.standard_normal(length)) * slope, length)


def in_noise(samples: np.ndarray, noise: np.ndarray, snr_db: float) -> np.ndarray:
    gain = samples.std() / (noise.std() + 1e-12) * 10 ** (-snr_db / 20)
    return (samples + gain * noise).astype(np.float32)


def telephone(rng: Generator, samples: np.ndarray) -> np.ndarray:
    """A random pass band and codec at 8 kHz, and back."""
    spectrum = scipy.fft.rfft(samples)[: len(samples) // 4 + 1]
    hertz = np.linspace(1, RATE / 4, len(spectrum), dtype="f4")
    low, high = rng.choice([rng.uniform(20, 250), rng.uniform(250, 380)]), rng.uniform(3200, 4000)
    spectrum /= np.sqrt(1 + (low / hertz) ** rng.choice([4, 8, 8, 14]))
    spectrum /= np.sqrt(1 + (hertz / high) ** rng.choice([16, 40, 80]))
    narrow = scipy.fft.irfft(spectrum)
    narrow *= rng.uniform(0.05, 0.9) / (np.abs(narrow).max() + 1e-9)
    codec = rng.choice(["ULAW", "ALAW", "GSM610", "PCM_16"], p=[0.35, 0.15, 0.35, 0.15])
    return scipy.fft.irfft(scipy.fft.rfft(coded(narrow, RATE // 2, codec)), len(samples))


def coded(samples: np.ndarray, rate: int, codec: str) -> np.ndarray:
    file = io.BytesIO()
    soundfile.write(file, samples, rate, codec, format="WAV")
    file.seek(0)
    return soundfile.read(file, len(samples), dtype="float32")[0]
