"""What the network sees. Training and inference both call this, and none of it depends on gain."""

from typing import NamedTuple

import numpy as np

from voxprior.dsp.compiled import kernel
from voxprior.dsp.smoothing import moving_mean
from voxprior.dsp.stft import TINY_POWER

BINS = 256  # the network leaves out the Nyquist bin
PHASE_BINS = 64  # below 2 kHz, harmonics are steady enough for phase to tell them from noise
REACH = 94  # frames each way, 1.5 s, over which levels are normalised
FLOOR = 1e-8  # of the local level: anything quieter looks like an empty band


class Features(NamedTuple):
    levels: np.ndarray  # (frames, 3, BINS)
    phases: np.ndarray  # (frames, 4, PHASE_BINS)
    log_typical: np.ndarray  # (frames, BINS): each bin's local mean log power


def describe(spectra: np.ndarray) -> Features:
    """Features of one channel's (frames, 257) spectra, made up to an even number of frames."""
    frames = len(spectra)
    relative = _powers(spectra)
    level = np.maximum(moving_mean(relative.mean(axis=1, keepdims=True), REACH), TINY_POWER)
    relative /= level
    relative += FLOOR
    log_power, log_level = np.log(relative), np.log(level[:, 0])
    log_power += log_level[:, None]
    log_typical = moving_mean(log_power, REACH)
    levels = np.zeros((frames + frames % 2, 3, BINS), np.float32)
    phases = np.zeros((len(levels), 4, PHASE_BINS), np.float32)
    _fill_levels(levels, relative, log_power, log_level, log_typical)
    _fill_phases(phases, spectra, FLOOR * level[:, 0])
    return Features(levels, phases, log_typical)


def alternation() -> np.ndarray:
    """1, -1, 1, ...: the phase by which a tone at each low bin's centre turns in one hop."""
    return np.resize(np.array([1, -1], np.float32), PHASE_BINS)


@kernel
def _powers(spectra: np.ndarray) -> np.ndarray:
    powers = np.empty((len(spectra), BINS), np.float32)
    for t in range(len(spectra)):
        for f in range(BINS):
            powers[t, f] = spectra[t, f].real ** 2 + spectra[t, f].imag ** 2
    return powers


@kernel
def _fill_levels(
    levels: np.ndarray,
    relative: np.ndarray,
    log_power: np.ndarray,
    log_level: np.ndarray,
    log_typical: np.ndarray,
) -> None:
    """Each bin against the local level, against its own local mean, and as a loudness."""
    for t in range(len(relative)):
        for f in range(BINS):
            levels[t, 0, f] = 0.25 * (log_power[t, f] - log_level[t]) + 1
        for f in range(BINS):
            levels[t, 1, f] = 0.4 * min(max(log_power[t, f] - log_typical[t, f], -12), 12)
        for f in range(BINS):
            levels[t, 2, f] = np.sqrt(np.sqrt(relative[t, f])) - 0.5


@kernel
def _fill_phases(phases: np.ndarray, spectra: np.ndarray, floor: np.ndarray) -> None:
    """The turn since the last frame, less that of a centred tone; and the turn to the next bin."""
    unit, before = np.zeros((2, PHASE_BINS + 1), np.complex64)
    for t in range(len(spectra)):
        unit, before = before, unit
        for f in range(PHASE_BINS + 1):
            x = spectra[t, f]
            unit[f] = x * (1 / np.sqrt(x.real**2 + x.imag**2 + floor[t]))
        for f in range(PHASE_BINS):
            advance = unit[f] * before[f].conjugate() * (1 - 2 * (f % 2))
            slope = unit[f + 1] * unit[f].conjugate()
            phases[t, 0, f], phases[t, 1, f] = advance.real, advance.imag
            phases[t, 2, f], phases[t, 3, f] = slope.real, slope.imag
