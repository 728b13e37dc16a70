"""What the network sees. Training and inference both call this, and none of it depends on gain."""

from typing import NamedTuple

import numpy as np

from voxprior.dsp.compiled import kernel, shared
from voxprior.dsp.smoothing import fading_mean, moving_mean, trailing_mean
from voxprior.dsp.stft import TINY_POWER

BINS = 256  # the network leaves out the Nyquist bin
PHASE_BINS = 64  # below 2 kHz, harmonics are steady enough for phase to tell them from noise
REACH = 94  # frames each way, 1.5 s, over which levels are normalised
LEVEL_MEMORY, BIN_MEMORY = 128, 64  # frames, for a stream
FLOOR = 1e-8  # of the local level: anything quieter looks like an empty band


class Features(NamedTuple):
    levels: np.ndarray  # (frames, 3, BINS)
    phases: np.ndarray  # (frames, 4, PHASE_BINS)
    log_typical: np.ndarray  # (frames, BINS): each bin's local mean log power


def describe(spectra: np.ndarray) -> Features:
    """Features of one channel's (frames, 257) spectra, made up to an even number of frames."""
    relative, powers = _powers(spectra)
    level, log_power = _normalise(relative, moving_mean(powers, REACH))
    log_typical, rows = moving_mean(log_power, REACH), len(spectra) + len(spectra) % 2
    before = np.zeros(PHASE_BINS + 1, np.complex64)
    return Features(*_fill(spectra, relative, level, log_power, log_typical, before, rows))


class Past:
    """Describes a stream, a piece at a time, against means that look only back."""

    def __init__(self) -> None:
        levels, typical = np.zeros(LEVEL_MEMORY), np.zeros(BINS, np.float32)
        self._memory, self._frames = (levels, typical, np.zeros(PHASE_BINS + 1, np.complex64)), 0

    def describe(self, spectra: np.ndarray) -> Features:
        seen, self._frames = self._frames, self._frames + len(spectra)
        return Features(*_describe_next(spectra, seen, *self._memory))


@kernel
def _describe_next(
    spectra: np.ndarray, seen: int, levels: np.ndarray, typical: np.ndarray, before: np.ndarray
) -> tuple[np.ndarray, ...]:
    relative, powers = _powers(spectra)
    level, log_power = _normalise(relative, trailing_mean(powers, levels, seen))
    log_typical = fading_mean(log_power, typical, seen, BIN_MEMORY)
    return _fill(spectra, relative, level, log_power, log_typical, before, len(spectra))


@shared
def _normalise(powers: np.ndarray, level: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Makes `powers` relative. Returns the level that it used, and the true powers' logarithms."""
    level = np.maximum(level, np.float32(TINY_POWER))
    powers /= level
    powers += np.float32(FLOOR)
    log_power = np.log(powers)
    log_power += np.log(level)
    return level[:, 0].copy(), log_power


@shared
def _fill(
    spectra: np.ndarray,
    relative: np.ndarray,
    level: np.ndarray,
    log_power: np.ndarray,
    log_typical: np.ndarray,
    before: np.ndarray,
    rows: int,
) -> tuple[np.ndarray, ...]:
    levels = np.zeros((rows, 3, BINS), np.float32)
    phases = np.zeros((rows, 4, PHASE_BINS), np.float32)
    _fill_levels(levels, relative, log_power, np.log(level), log_typical)
    _fill_phases(phases, spectra, np.float32(FLOOR) * level, before)
    return levels, phases, log_typical


@kernel
def _powers(spectra: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of each bin, and each frame's mean."""
    means = np.empty((len(spectra), 1), np.float32)
    powers = np.empty((len(spectra), BINS), np.float32)
    for t in range(len(spectra)):
        for f in range(BINS):
            powers[t, f] = spectra[t, f].real ** 2 + spectra[t, f].imag ** 2
        means[t, 0] = powers[t].sum() / BINS
    return powers, means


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
def _fill_phases(
    phases: np.ndarray, spectra: np.ndarray, floor: np.ndarray, last: np.ndarray
) -> None:
    """The turn since the last frame, less that of a centred tone; and the turn to the next bin."""
    unit, before = last.copy(), last.copy()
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
    for f in range(len(last)):
        last[f] = unit[f]
