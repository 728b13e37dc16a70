"""Keeps peaks under a ceiling by easing the gain, where clipping would distort."""

import numpy as np


def limit(samples: np.ndarray, ceiling: float, rate: int) -> np.ndarray:
    """All channels of (frames, channels) share one gain, so their balance holds."""
    if np.abs(samples).max(initial=0) <= ceiling:
        return samples
    from scipy.ndimage import minimum_filter1d, uniform_filter1d  # slow to import, rarely needed

    span = 2 * (rate // 200) + 1
    needed = ceiling / np.maximum(np.abs(samples).max(axis=1), ceiling)
    gain = np.minimum(uniform_filter1d(minimum_filter1d(needed, span), span), needed)
    return np.clip(samples * gain[:, None], -ceiling, ceiling)
