"""The peaks of the wave that runs between the samples."""

import numpy as np

from voxprior.dsp.compiled import kernel

CONTEXT, PHASES = 12, 8  # samples on each side of a point, and points for each sample
_DISTANCES = np.arange(1, PHASES)[:, None] / PHASES - np.arange(1 - CONTEXT, CONTEXT + 1)
TAPS = (np.sinc(_DISTANCES) * np.cos(np.pi * _DISTANCES / (2 * CONTEXT + 2)) ** 2).astype("f4")


def true_peaks(samples: np.ndarray, floor: float) -> np.ndarray:
    """For each of (frames, channels), the highest peak before the next, or else `floor`."""
    peaks = np.full(len(samples), floor, np.float32)
    for channel in np.ascontiguousarray(samples.T, np.float32):
        loud = np.abs(channel) > floor / 2  # the wave between two samples is not twice as high
        loud[:-1] |= loud[1:]
        _raise_peaks(peaks, channel, np.flatnonzero(loud), TAPS)
    return peaks


@kernel
def _raise_peaks(peaks: np.ndarray, samples: np.ndarray, at: np.ndarray, taps: np.ndarray) -> None:
    for t in at:
        peak = max(peaks[t], abs(samples[t]))
        if CONTEXT <= t + 1 <= len(samples) - CONTEXT:
            around = samples[t + 1 - CONTEXT :]
            for phase in range(PHASES - 1):
                value = np.float32(0)
                for tap in range(2 * CONTEXT):
                    value += taps[phase, tap] * around[tap]
                peak = max(peak, abs(value))
        peaks[t] = peak
