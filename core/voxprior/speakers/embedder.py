"""What a speaker embedding model has to do, whether it is the shipped one or an operator's."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from voxprior.enhancement.estimate import Estimate

# From stretches, each a set of frame numbers, to a row for each.
Embed = Callable[[Sequence[np.ndarray]], np.ndarray]


class Embedder(Protocol):
    version: str
    size: int
    cohort: np.ndarray  # (voices, size): other people's embeddings, if the model comes with any

    def read(self, found: Estimate, narrow: bool) -> Embed:
        """Do the work that all unit embeddings of this chunk's speech frames share.

        If `narrow`, it hears only what a telephone would pass.
        """
        ...


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + np.float32(1e-12))
