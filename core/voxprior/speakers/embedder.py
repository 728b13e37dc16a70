"""What a speaker embedding model has to do, whether it is the shipped one or an operator's."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from voxprior.prior.analysis import Analysis

# From sets of frame numbers to a unit vector for each.
Embed = Callable[[Sequence[np.ndarray]], np.ndarray]


class Embedder(Protocol):
    version: str
    size: int
    step_frames: int  # between the windows that follow who is talking

    @property
    def cohort(self) -> np.ndarray:
        """(speakers, size): the mean embeddings of other people, if the model comes with any."""
        ...

    def listen(self, analysis: Analysis) -> Embed:
        """Do the work that all embeddings of this chunk's speech frames share."""
        ...


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + np.float32(1e-12))
