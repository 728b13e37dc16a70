"""The peaks of the wave that runs between the samples."""

import numpy as np

from voxprior.dsp.compiled import kernel

CONTEXT, PHASES = 12, 8  # samples on each side of a point, and points for each sample
_DISTANCES = np.arange(1, PHASES)[:, None] / PHASES - np.arange(1 - CONTEXT, CONTEXT + 1)
TAPS = (np.sinc(_DISTANCES) * np.cos(np.pi * _DISTANCES / (2 * CONTEXT + 2)) ** 2).astype("f4")


def true_peaks(samples: np.ndarray, floor: float) -> np.ndarray:
    """For each of (frames, channels), the highest peak before the next, or else `floor`."""
    return _true_peaks(np.ascontiguousarray(samples, np.float32), TAPS, np.float32(floor))


@kernel
def _true_peaks(samples: np.ndarray, taps: np.ndarray, floor: float) -> np.ndarray:
    frames, channels = samples.shape
    peaks = np.full(frames, floor, np.float32)
    for t in range(frames):
        for channel in range(channels):
            size = abs(samples[t, channel])
            after = abs(samples[min(t + 1, frames - 1), channel])
            if max(size, after) > floor / 2:  # the wave between them is not twice as high
                peaks[t] = max(peaks[t], size)
                for phase in range(len(taps) if CONTEXT <= t + 1 <= frames - CONTEXT else 0):
                    value = np.float32(0)
                    for tap in range(2 * CONTEXT):
                        value += taps[phase, tap] * samples[t + 1 - CONTEXT + tap, channel]
                    peaks[t] = max(peaks[t], abs(value))
    return peaks
