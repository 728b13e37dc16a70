"""What a speaker embedding model has to do, whether it is the shipped one or an operator's."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from voxprior.dsp.stft import HOP_SECONDS
from voxprior.enhancement.estimate import Estimate

PIECE_FRAMES = 500  # 8 s: longer speech is embedded in pieces, and the pieces are averaged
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

    def read(self, found: Estimate) -> Embed:
        """Do the work that all embeddings of this chunk's speech frames share."""
        ...


def voiceprint(embed: Embed, frames: np.ndarray) -> np.ndarray:
    """Unit embeddings weighted by their seconds, and then the seconds, so that stretches add up."""
    pieces = np.array_split(frames, -(-len(frames) // PIECE_FRAMES))
    seconds = np.array([len(piece) * HOP_SECONDS for piece in pieces])
    return np.append(seconds @ embed(pieces), seconds.sum())


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + np.float32(1e-12))
