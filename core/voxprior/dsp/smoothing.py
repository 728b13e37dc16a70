"""Averages over time, which is the first axis."""

import numpy as np

from voxprior.dsp.compiled import kernel


@kernel
def moving_mean(values: np.ndarray, reach: int) -> np.ndarray:
    """The mean of (frames, bins) over the frames that exist within `reach` of each one."""
    frames, bins = values.shape
    sums, means = np.zeros(bins), np.empty_like(values)
    for t in range(-reach, frames):
        if t + reach < frames:
            for f in range(bins):
                sums[f] += values[t + reach, f]
        if t > reach:
            for f in range(bins):
                sums[f] -= values[t - reach - 1, f]
        if t >= 0:
            share = 1 / (min(t + reach + 1, frames) - max(t - reach, 0))
            for f in range(bins):
                means[t, f] = sums[f] * share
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
