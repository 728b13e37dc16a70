"""Plays samples through a stream, as a caller would."""

from typing import Any

import numpy as np

import voxprior
from benchmarks.corpus import RATE

BLOCK_SECONDS = 0.02


def streamed(samples: np.ndarray, rate: int = RATE, **options: Any) -> np.ndarray:
    """Without its delay."""
    stream, size = voxprior.Stream(rate, **options), round(BLOCK_SECONDS * rate)
    blocks = [stream.process(samples[at : at + size]) for at in range(0, len(samples), size)]
    return np.concatenate([*blocks, stream.flush()])[stream.delay :]
