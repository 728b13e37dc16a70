"""Song, cries, laughter and whispers made from speech, as few recordings of them are free."""

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d, maximum_filter1d
from scipy.special import expit, logsumexp

from training.vocoder import HERTZ, at, envelopes, render, wander
from voxprior.dsp.stft import HOP_SECONDS


def song(rng: Generator, speech: np.ndarray) -> np.ndarray:
    envelope, voiced = _held(rng, speech, rng.uniform(5, 70))
    frames = len(envelope)
    changes = np.cumsum(rng.random(frames) < HOP_SECONDS / rng.uniform(0.2, 1.5))
    notes = np.cumsum(rng.integers(-4, 5, frames + 1))[changes].clip(-9, 9).astype(float)
    cycles = np.cumsum(rng.uniform(4.5, 7) + 0.3 * wander(rng, frames, 15)) * HOP_SECONDS
    vibrato = np.sin(2 * np.pi * cycles) * expit(2 * wander(rng, frames, 20))
    vibrato *= rng.choice([0.1, 0.5, 1.4]) * rng.random()
    semitones = gaussian_filter1d(notes, rng.uniform(1.5, 5)) + vibrato
    semitones += rng.uniform(0.04, 0.25) * wander(rng, frames, 5)
    pitch = _log_uniform(rng, 110, 700) * 2 ** (semitones / 12)
    envelope = envelope + rng.uniform(-0.3, 0.3) * vibrato[:, None]
    return _voiced(rng, envelope, voiced, pitch, _log_uniform(rng, 0.001, 0.008))


def cry(rng: Generator, speech: np.ndarray) -> np.ndarray:
    """A raised voice, up to a scream."""
    envelope, voiced = _held(rng, speech, rng.choice([0, 6, 25]))
    semitones = rng.uniform(1, 4) * wander(rng, len(voiced), rng.uniform(5, 20))
    semitones += rng.uniform(0, 6) * (gaussian_filter1d(voiced, 4) - 1)
    pitch = _log_uniform(rng, 280, 950) * 2 ** (semitones / 12)
    envelope = envelope + rng.uniform(0, 1.3) * np.log(HERTZ.clip(300, 2500) / 800)
    return _voiced(rng, envelope, voiced, pitch, _log_uniform(rng, 0.003, 0.04))


def whoop(rng: Generator, speech: np.ndarray) -> np.ndarray:
    """Long, high notes on one vowel, which rise at the start and fall away at the end."""
    spoken, voiced = _analysed(rng, speech)
    frames, level = len(spoken), logsumexp(spoken[:, 8:], axis=1)
    envelope = at(
        spoken, rng.choice(np.argsort(level + 5 * voiced)[-20:]) + wander(rng, frames, 30)
    )
    through = (np.arange(frames) / rng.uniform(60, 260) + rng.random()) % 1 / rng.uniform(0.7, 0.95)
    arch = np.sin(np.pi * through.clip(0, 1)).clip(1e-4) ** rng.uniform(0.15, 0.6)
    semitones = rng.uniform(3, 10) * (arch - 1) + rng.uniform(0.05, 0.5) * wander(rng, frames, 15)
    pitch = _log_uniform(rng, 350, 1150) * 2 ** (semitones / 12)
    envelope = envelope + gaussian_filter1d(2 * np.log(arch + 0.02), 2)[:, None]
    return _voiced(rng, envelope, np.ones(frames), pitch, _log_uniform(rng, 0.001, 0.01))


def laugh(rng: Generator, speech: np.ndarray) -> np.ndarray:
    """Bouts of breathy bursts on one vowel, each weaker and lower than the last."""
    spoken, voiced = _analysed(rng, speech)
    frames, level = len(spoken), logsumexp(spoken[:, 16:], axis=1)
    vowel = rng.choice(np.argsort(level + 5 * voiced)[-20:])
    envelope = at(spoken, vowel + wander(rng, frames, 8))
    bout = (np.arange(frames) / rng.uniform(50, 160) + rng.random()) % 1
    cycle = np.cumsum(rng.uniform(3.5, 6.5) + 0.6 * wander(rng, frames, 6)) * HOP_SECONDS
    burst = expit(rng.uniform(3, 8) * (np.sin(2 * np.pi * cycle) - rng.uniform(-0.3, 0.5)))
    gain = (burst + rng.uniform(0.02, 0.25)) * np.exp(0.3 * wander(rng, frames, 5) - bout)
    gain *= gaussian_filter1d(np.where(bout < 0.85, 1, 0.003), 1)
    semitones = rng.uniform(0, 6) * burst - rng.uniform(0, 9) * bout + wander(rng, frames, 3)
    pitch = _log_uniform(rng, 150, 600) * 2 ** (semitones / 12)
    envelope = envelope + np.log(gain)[:, None] + rng.random() * np.log(HERTZ.clip(200, 900) / 900)
    return _voiced(rng, envelope, burst * rng.uniform(0.8, 1), pitch, rng.uniform(0.005, 0.05))


def whisper(rng: Generator, speech: np.ndarray) -> np.ndarray:
    """No voicing, few lows, and vowels hardly louder than consonants."""
    envelope, voiced = _analysed(rng, speech)
    knee = rng.uniform(500, 1500)
    tilt = rng.uniform(0.8, 2.2) * np.log(HERTZ.clip(120, knee) / knee) - rng.uniform(0, 0.8)
    broad = gaussian_filter1d(envelope, 14)
    envelope = broad + rng.uniform(0.9, 1.5) * (envelope - broad) + voiced[:, None] * tilt
    envelope += rng.random() * np.log(HERTZ.clip(100, 500) / 500)
    return render(rng, envelope, np.full(len(voiced), 100.0), np.ones(1))


def _analysed(rng: Generator, speech: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Envelopes for a vocal tract of another length, and how voiced each frame is."""
    envelope = envelopes(speech)
    low, high = (
        logsumexp(2 * envelope[:, band], axis=1) for band in (slice(3, 32), slice(96, None))
    )
    voiced = expit(low - high - 1) * expit(2 * (low - low.max() + 6))
    level = logsumexp(2 * envelope, axis=1, keepdims=True) / 2
    envelope += 0.7 * np.minimum(level - level.max() + 3.2, 0)  # or the pauses' hiss would rise
    return at(envelope.T, np.arange(len(HERTZ)) / rng.uniform(0.95, 1.25)).T, voiced


def _held(rng: Generator, speech: np.ndarray, hold: float) -> tuple[np.ndarray, np.ndarray]:
    """The same, with each vowel drawn out by about `hold` frames."""
    envelope, voiced = _analysed(rng, speech)
    level = logsumexp(2 * envelope, axis=1) / 2
    peaks = (level == maximum_filter1d(level, 9)) * (voiced > 0.8)
    dwell = 1 + gaussian_filter1d(peaks * hold * rng.lognormal(0, 0.6, len(level)), 0.8)
    starts = np.cumsum(dwell)
    first = rng.random() * max(starts[-1] - len(level), 0)
    places = np.interp(first + np.arange(len(level)), starts, np.arange(len(level)))
    evened = envelope + (rng.uniform(0, 0.7) * voiced * (level.max() - level))[:, None]
    swell = rng.uniform(0.05, 0.35) * wander(rng, len(level), rng.uniform(4, 20))
    return at(evened, places) + swell[:, None], at(voiced, places)


def _voiced(
    rng: Generator, envelope: np.ndarray, voiced: np.ndarray, pitch: np.ndarray, jitter: float
) -> np.ndarray:
    pitch = pitch.clip(70, 1300)
    # A high voice opens its first formant to its pitch, and its upper harmonics fall away.
    above = np.log(np.maximum(HERTZ / pitch[:, None], 1))
    shape = rng.uniform(0, 1.5) * np.exp(-8 * above**2) - rng.uniform(-0.1, 0.7) * above
    breath = _log_uniform(rng, 1e-4, 0.01) + (HERTZ / _log_uniform(rng, 3500, 16000)) ** 3
    breath = 1 - voiced[:, None] ** 0.3 * expit(12 * voiced[:, None] - 4) * (1 - breath.clip(0, 1))
    below = np.log(np.clip(HERTZ / (0.8 * pitch[:, None]), 0.15, 1))
    return render(rng, envelope + voiced[:, None] * (shape + below), pitch, breath, jitter)


def _log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
