"""What the network sees. Training and inference both call this, and none of it depends on gain."""

from typing import NamedTuple

import numpy as np

from voxprior.dsp.smoothing import moving_mean
from voxprior.dsp.stft import TINY_POWER, power

BINS = 256  # the network leaves out the Nyquist bin
PHASE_BINS = 64  # below 2 kHz, harmonics are steady enough for phase to tell them from noise
REACH = 94  # frames each way, 1.5 s, over which levels are normalised
FLOOR = 1e-8  # of the local level: anything quieter looks like an empty band


class Features(NamedTuple):
    levels: np.ndarray  # (frames, 3, BINS)
    phases: np.ndarray  # (frames, 4, PHASE_BINS)
    typical: np.ndarray  # (frames, BINS): each bin's local geometric mean power


def describe(spectra: np.ndarray) -> Features:
    """Features of one channel's (frames, 257) spectra."""
    powers = power(spectra[:, :BINS])
    level = np.maximum(moving_mean(powers.mean(axis=1, keepdims=True), REACH), TINY_POWER)
    relative = powers / level + FLOOR
    log_relative = np.log(relative)
    log_power = log_relative + np.log(level)
    log_typical = moving_mean(log_power, REACH)
    deviation = np.clip(log_power - log_typical, -12, 12)
    levels = [0.25 * log_relative + 1, 0.4 * deviation, np.sqrt(np.sqrt(relative)) - 0.5]

    low = spectra[:, : PHASE_BINS + 1]
    unit = low / np.sqrt(power(low) + FLOOR * level)
    advance = np.zeros_like(unit[:, :-1])  # less the half turn per bin that a centred tone makes
    advance[1:] = unit[1:, :-1] * unit[:-1, :-1].conj() * alternation()
    slope = unit[:, 1:] * unit[:, :-1].conj()
    phases = [advance.real, advance.imag, slope.real, slope.imag]
    return Features(np.stack(levels, axis=1), np.stack(phases, axis=1), np.exp(log_typical))


def alternation() -> np.ndarray:
    """1, -1, 1, ...: the phase by which a tone at each low bin's centre turns in one hop."""
    return np.resize(np.array([1, -1], np.float32), PHASE_BINS)
