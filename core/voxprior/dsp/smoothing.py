"""Averages over time, which is the first axis."""

import numpy as np

from voxprior.dsp.compiled import kernel


@kernel
def moving_mean(values: np.ndarray, reach: int) -> np.ndarray:
    """The mean of (frames, bins) over the frames that exist within `reach` of each one."""
    frames, bins = values.shape
    sums = np.zeros((frames + 1, bins))
    for t in range(frames):
        for f in range(bins):
            sums[t + 1, f] = sums[t, f] + values[t, f]
    means = np.empty_like(values)
    for t in range(frames):
        first, stop = max(t - reach, 0), min(t + reach + 1, frames)
        for f in range(bins):
            means[t, f] = (sums[stop, f] - sums[first, f]) / (stop - first)
    return means


@kernel
def smooth_both_ways(values: np.ndarray, memory: float = 0.8) -> np.ndarray:
    """A one-pole average of (frames, bins), forwards and then backwards, so it has no lag."""
    smooth = values.copy()
    frames, bins = values.shape
    for t in range(1, frames):
        for f in range(bins):
            smooth[t, f] += memory * (smooth[t - 1, f] - smooth[t, f])
    for t in range(frames - 2, -1, -1):
        for f in range(bins):
            smooth[t, f] += memory * (smooth[t + 1, f] - smooth[t, f])
    return smooth
