"""Cuts speech for a recogniser."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

Stretches = list[tuple[int, int]]
QUIET_FRAMES = 9  # a cut needs quiet for longer than a consonant's closure


def padded(stretches: Stretches, frames: int, total: int) -> Stretches:
    """Each widened on both sides, but only to half way to its neighbours."""
    walls = [0, *((before[1] + after[0]) // 2 for before, after in pairwise(stretches)), total]
    return [
        (max(first - frames, left), min(stop + frames, right))
        for (first, stop), (left, right) in zip(stretches, pairwise(walls), strict=False)
    ]


def split(stretches: Stretches, most: int, envelope: np.ndarray) -> Iterator[tuple[int, int]]:
    """Each cut is at the quietest point that leaves no piece over `most` frames, and none tiny."""
    loudness, least = np.convolve(envelope, np.ones(QUIET_FRAMES))[QUIET_FRAMES // 2 :], most // 5
    for first, stop in stretches:
        while stop - first > most:
            cut = (
                first
                + least
                + int(loudness[first + least : min(first + most, stop - least)].argmin())
            )
            yield first, cut
            first = cut
        yield first, stop
