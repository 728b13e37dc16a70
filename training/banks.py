"""Random stretches of clips."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from training.corpus import RATE


class Bank:
    """Clips to draw from. Long ones come up more often, though less than in proportion."""

    def __init__(self, clips: Sequence[np.ndarray], power: float = 0.75) -> None:
        self.clips = clips
        self.ends = np.cumsum([len(clip) ** power for clip in clips])

    def pick(self, rng: Generator) -> int:
        return int(np.searchsorted(self.ends, rng.random() * self.ends[-1]))

    def draw(self, rng: Generator, length: int) -> np.ndarray:
        return excerpt(rng, self.clips[self.pick(rng)], length)


def excerpt(rng: Generator, clip: np.ndarray, length: int) -> np.ndarray:
    """A random stretch. A clip that is too short repeats, half the time with pauses."""
    if len(clip) <= length:
        looped = np.pad(clip, (0, rng.integers(RATE) * rng.integers(2)))
        clip = np.resize(looped, length + len(looped))
    start = rng.integers(len(clip) - length)
    return clip[start : start + length].astype(np.float32)


def by_share[Item](rng: Generator, choices: Sequence[tuple[float, Item]]) -> Item:
    ends = np.cumsum([share for share, _ in choices])
    return choices[int(np.searchsorted(ends, rng.random() * ends[-1]))][1]
