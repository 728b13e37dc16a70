"""Keeps peaks under a ceiling by easing the gain, where clipping would distort."""

import numpy as np

from voxprior.audio.peaks import true_peaks
from voxprior.dsp.compiled import kernel

ATTACK_SECONDS, RELEASE_SECONDS = 0.002, 0.03  # time constants
MEMORY_SECONDS, LOOKAHEAD_SECONDS = 10 * RELEASE_SECONDS, 10 * ATTACK_SECONDS


def limit(samples: np.ndarray, ceiling: float, rate: int, *, true: bool = False) -> np.ndarray:
    """All channels of (frames, channels) share one gain, so their balance holds."""
    if max(samples.max(initial=0), -samples.min(initial=0)) <= ceiling / (2 if true else 1):
        return samples
    peaks = true_peaks(samples, ceiling) if true else np.abs(samples).max(axis=1).clip(ceiling)
    gains = _eased(ceiling / peaks.astype(float), ATTACK_SECONDS * rate, RELEASE_SECONDS * rate)
    return np.clip(samples * gains.astype(samples.dtype)[:, None], -ceiling, ceiling)


class Limiter:
    """The same on a stream of blocks, of which it holds a little back until the `last`."""

    def __init__(self, ceiling: float, rate: int, *, true: bool = False) -> None:
        self._ceiling, self._rate, self._true = ceiling, rate, true
        self._held: list[np.ndarray] = []
        self._given = 0  # of the frames that are held

    def push(self, block: np.ndarray, last: bool = False) -> np.ndarray:
        joined, first = np.concatenate([*self._held, block]), self._given
        stop = max(len(joined) - (0 if last else round(LOOKAHEAD_SECONDS * self._rate)), first)
        self._given = min(stop, round(MEMORY_SECONDS * self._rate))
        self._held = [joined[stop - self._given :].copy()]
        return limit(joined, self._ceiling, self._rate, true=self._true)[first:stop]


@kernel
def _eased(needed: np.ndarray, attack: float, release: float) -> np.ndarray:
    gains = needed.copy()
    for t in range(1, len(gains)):
        gains[t] = min(gains[t], gains[t - 1] + (1 - gains[t - 1]) / release)
    for t in range(len(gains) - 2, -1, -1):
        gains[t] = min(gains[t], gains[t + 1] + (1 - gains[t + 1]) / attack)
    return gains
