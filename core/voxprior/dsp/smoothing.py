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


@kernel
def trailing_mean(values: np.ndarray, ring: np.ndarray, seen: int) -> np.ndarray:
    """The mean of the latest of (frames, 1) `values`, which go round `ring` after `seen` others."""
    means = np.empty_like(values)
    for t in range(len(values)):
        ring[(seen + t) % len(ring)] = values[t, 0]
        means[t, 0] = ring.sum() / min(seen + t + 1, len(ring))
    return means


@kernel
def fading_mean(values: np.ndarray, mean: np.ndarray, seen: int, memory: int) -> np.ndarray:
    """A one-pole average of (frames, bins), which updates the `mean` of `seen` earlier frames."""
    means = np.empty_like(values)
    for t in range(len(values)):
        share = np.float32(1 / min(seen + t + 1, memory))
        for f in range(len(mean)):
            mean[f] += share * (values[t, f] - mean[f])
            means[t, f] = mean[f]
    return means
