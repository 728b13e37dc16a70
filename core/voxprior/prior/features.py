"""What the network sees. Training and inference both call this, and none of it depends on gain."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from voxprior.dsp.compiled import kernel
from voxprior.dsp.smoothing import fading_mean, moving_mean, trailing_mean
from voxprior.dsp.stft import TINY_POWER

BINS = 256  # the network leaves out the Nyquist bin
PHASE_BINS = 64  # below 2 kHz, harmonics are steady enough for phase to tell them from noise
REACH = 94  # frames each way, 1.5 s, over which levels are normalised
LEVEL_MEMORY, BIN_MEMORY = 128, 64  # frames, for a stream
FLOOR = 1e-8  # of the local level: anything quieter looks like an empty band
Mean = Callable[[np.ndarray], np.ndarray]


class Features(NamedTuple):
    levels: np.ndarray  # (frames, 3, BINS)
    phases: np.ndarray  # (frames, 4, PHASE_BINS)
    log_typical: np.ndarray  # (frames, BINS): each bin's local mean log power


def describe(spectra: np.ndarray) -> Features:
    """Features of one channel's (frames, 257) spectra, made up to an even number of frames."""
    around = partial(moving_mean, reach=REACH)
    before = np.zeros(PHASE_BINS + 1, np.complex64)
    return _describe(spectra, around, around, before, rows=len(spectra) + len(spectra) % 2)


class Past:
    """Describes a stream, a piece at a time, against means that look only back."""

    def __init__(self) -> None:
        self._levels, self._typical = np.zeros(LEVEL_MEMORY), np.zeros(BINS, np.float32)
        self._before, self._frames = np.zeros(PHASE_BINS + 1, np.complex64), 0

    def describe(self, spectra: np.ndarray) -> Features:
        level = partial(trailing_mean, ring=self._levels, seen=self._frames)
        typical = partial(fading_mean, mean=self._typical, seen=self._frames, memory=BIN_MEMORY)
        self._frames += len(spectra)
        return _describe(spectra, level, typical, self._before, rows=len(spectra))


def _describe(
    spectra: np.ndarray, level_of: Mean, typical_of: Mean, before: np.ndarray, rows: int
) -> Features:
    relative, powers = _powers(spectra)
    level = np.maximum(level_of(powers), TINY_POWER)
    relative /= level
    relative += FLOOR
    log_power, log_level = np.log(relative), np.log(level)
    log_power += log_level
    log_typical = typical_of(log_power)
    levels = np.zeros((rows, 3, BINS), np.float32)
    phases = np.zeros((rows, 4, PHASE_BINS), np.float32)
    _fill_levels(levels, relative, log_power, log_level[:, 0], log_typical)
    _fill_phases(phases, spectra, FLOOR * level[:, 0], before)
    return Features(levels, phases, log_typical)


@kernel
def _powers(spectra: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of each bin, and each frame's mean."""
    means = np.empty((len(spectra), 1), np.float32)
    powers = np.empty((len(spectra), BINS), np.float32)
    for t in range(len(spectra)):
        for f in range(BINS):
            powers[t, f] = spectra[t, f].real ** 2 + spectra[t, f].imag ** 2
        means[t] = powers[t].sum() / BINS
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
    last[:] = unit
