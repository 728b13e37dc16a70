"""Where a job puts what is too large for its result."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from voxprior.dsp.chunks import Chunk


class Sink:
    """Discards everything. Subclasses keep what they need."""

    def audio(self, samples: np.ndarray) -> None:
        """The next (frames, channels) of enhanced audio."""

    def rows(self, archive: str, rows: np.ndarray) -> None:
        """The next frames of the array that names its archive: `psd` or `posteriors`."""

    def array(self, archive: str, name: str, values: np.ndarray) -> None:
        """A whole array, which is small or one-dimensional."""

    def spectra(self, name: str, chunk: Chunk, channels: Sequence[np.ndarray]) -> None:
        """A chunk's spectra, for pictures. `name` is `input` or `enhanced`."""


class MemorySink(Sink):
    def __init__(self) -> None:
        self.blocks: list[np.ndarray] = []
        self._parts: dict[str, dict[str, list[np.ndarray]]] = defaultdict(dict)

    def audio(self, samples: np.ndarray) -> None:
        self.blocks.append(samples)

    def rows(self, archive: str, rows: np.ndarray) -> None:
        self._parts[archive].setdefault(archive, []).append(rows)

    def array(self, archive: str, name: str, values: np.ndarray) -> None:
        self._parts[archive][name] = [values]

    def archive(self, archive: str) -> dict[str, np.ndarray]:
        return {name: np.concatenate(parts) for name, parts in self._parts[archive].items()}
