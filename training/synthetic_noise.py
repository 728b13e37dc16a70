"""Kinds of noise that recorded collections are short of: clatter, instruments and hum."""

import numpy as np
import scipy.fft
from numpy.random import Generator

from training import vocoder
from training.corpus import RATE


def random_curve(rng: Generator, points: int, spread_db: float, knots: int = 8) -> np.ndarray:
    """A smooth random gain."""
    gains = 10 ** (rng.normal(0, spread_db, knots) / 20)
    return np.interp(np.linspace(0, knots - 1, points), np.arange(knots), gains).astype("f4")


def coloured(rng: Generator, length: int) -> np.ndarray:
    bins = length // 2 + 1
    slope = (np.arange(bins) + rng.uniform(20, 400)) ** -(rng.uniform(-0.2, 1.3) * rng.integers(2))
    shape = slope * random_curve(rng, bins, rng.uniform(0, 8), rng.integers(3, 30))
    noise = scipy.fft.irfft(scipy.fft.rfft(rng.standard_normal(length)) * shape, length)
    return noise * random_curve(rng, length, rng.choice([0, 2, 6]), rng.integers(2, 40))


def hum(rng: Generator, length: int) -> np.ndarray:
    pitch = rng.choice([50, 60, rng.uniform(25, 400)]) * random_curve(
        rng, length, 0.1 * rng.random()
    )
    phase = (2 * np.pi * np.cumsum(pitch) / RATE % (2 * np.pi)).astype("f4")
    decay = rng.uniform(0.3, 1.5)
    partials = [rng.lognormal() * k**-decay * np.sin(k * phase) for k in range(1, 18)]
    return np.sum(partials, axis=0) + 0.1 * rng.random() * _unit(coloured(rng, length))


def clatter(rng: Generator, length: int) -> np.ndarray:
    """A few objects struck again and again, each a burst of noise with ringing modes."""
    time = np.arange(RATE // 2, dtype="f4") / RATE
    ring = np.exp(rng.uniform(np.log(0.004), np.log(0.15)))
    objects = []
    for _ in range(rng.integers(2, 8)):
        modes = np.exp(rng.uniform(np.log(rng.choice([100, 900])), np.log(7800), (8, 1)))
        decays = np.exp(-time / (ring * rng.lognormal(0, 0.5, (8, 1))))
        tones = rng.lognormal(0, 0.8, 8) @ (np.sin(2 * np.pi * modes * time) * decays)
        burst = coloured(rng, len(time)) * np.exp(-time / rng.uniform(0.002, 0.03))
        objects.append(_unit(tones) * rng.random() + _unit(burst) * rng.random())
    strikes = int(length / RATE * rng.uniform(1.5, 14))
    return _scatter(rng, length, [objects[i] for i in rng.integers(len(objects), size=strikes)])


def strings(rng: Generator, length: int) -> np.ndarray:
    """Plucked notes and chords: harmonic like a voice, but with a pitch that stands still."""
    time = np.arange(2 * RATE, dtype="f4") / RATE
    root, sustain, tilt = rng.uniform(75, 260), rng.uniform(0.15, 1.2), rng.uniform(0.5, 1.8)
    notes = []
    for semitone in rng.integers(0, 28, 8):
        pitch = root * 2 ** (semitone / 12)
        k = np.arange(1, min(24, int(7800 / pitch)) + 1, dtype="f4")[:, None]
        decays = np.exp(-time * np.sqrt(k) / np.float32(sustain))
        partials = np.sin(np.float32(2 * np.pi * pitch) * k * time) * decays * k**-tilt
        notes.append(rng.lognormal(0, 0.6, len(k)) @ partials * np.minimum(1, 8 * (2 - time)))
    events = [
        np.sum([notes[i] for i in rng.integers(8, size=rng.choice([1, 1, 2, 4]))], axis=0)
        for _ in range(int(length / RATE * rng.uniform(1.5, 6)))
    ]
    return _scatter(rng, length, events)


def instrument(rng: Generator, length: int) -> np.ndarray:
    """Blown or bowed notes. They come from the vocoder too, so its sound is no sign of a voice."""
    frames = length // vocoder.HOP + 1
    onsets = rng.random(frames) < rng.uniform(0.015, 0.08)
    notes = rng.integers(-7, 8, frames + 1)[np.cumsum(onsets)]
    pitch = rng.uniform(10, 28) ** 2 * 2 ** (notes / 12)
    return _horn(rng, pitch, np.convolve(onsets, [0, -2, -0.7], "same"))


def siren(rng: Generator, length: int) -> np.ndarray:
    """A wail, a yelp or two tones."""
    cycle = np.arange(length // vocoder.HOP + 1) / rng.choice([20, 60, 280]) * rng.uniform(0.7, 1.4)
    wave = np.sin(2 * np.pi * (cycle + rng.random()))
    octaves = [0.5 * wave, 0.2 * np.sign(wave), np.sqrt(cycle % 1) - 0.5][rng.integers(3)]
    return _horn(rng, rng.uniform(500, 1200) * 2**octaves, 0 * wave)


def _horn(rng: Generator, pitch: np.ndarray, log_gain: np.ndarray) -> np.ndarray:
    bins = len(vocoder.HERTZ)
    body = np.log(random_curve(rng, bins, 4, 20)) - rng.uniform(0, 2) * np.log1p(
        np.arange(bins) / 30
    )
    return vocoder.render(rng, body + log_gain[:, None], pitch, np.full(1, 0.003 * rng.random()))


def _scatter(rng: Generator, length: int, events: list[np.ndarray]) -> np.ndarray:
    track = np.zeros(length + len(events[0]))
    for event in events:
        start = rng.integers(length)
        track[start : start + len(event)] += event * rng.lognormal(0, 0.6)
    return track[:length]


def _unit(samples: np.ndarray) -> np.ndarray:
    return samples / (samples.std() + 1e-9)
