"""A job's large outputs, gathered in scratch files and then stored."""

import io
from collections.abc import Sequence
from typing import IO, TYPE_CHECKING

import numpy as np

from voxprior.audio.encode import Encoder
from voxprior.dsp.chunks import Chunk
from voxprior.jobs.sink import Sink
from voxprior.plot.summary import Spectrograms
from voxprior_store import arrays

if TYPE_CHECKING:
    from voxprior_worker.attempt import Attempt


class StoredOutputs(Sink):
    def __init__(self, attempt: "Attempt", rate: int) -> None:
        self.encoder: Encoder | None = None
        self._attempt = attempt
        self._rows: dict[str, IO[bytes]] = {}
        self._arrays: dict[str, dict[str, np.ndarray]] = {}
        self._spectrograms = Spectrograms(rate)

    def audio(self, samples: np.ndarray) -> None:
        if self.encoder:
            self.encoder.write(samples)

    def rows(self, archive: str, rows: np.ndarray) -> None:
        if archive not in self._rows:
            self._rows[archive] = self._attempt.scratch_file()
        self._rows[archive].write(arrays.encode_rows(archive, rows))

    def array(self, archive: str, name: str, values: np.ndarray) -> None:
        self._arrays.setdefault(archive, {})[name] = values

    def spectra(self, name: str, chunk: Chunk, channels: Sequence[np.ndarray]) -> None:
        self._spectrograms.spectra(name, chunk, channels)

    def store(self) -> None:
        files = {f"{archive}/rows": file for archive, file in self._rows.items()}
        for archive, named in (self._arrays | {"plot": self._spectrograms.arrays()}).items():
            files[f"{archive}/arrays"] = io.BytesIO(arrays.to_npz(named))
        self._attempt.outputs |= {name: self._attempt.write(file) for name, file in files.items()}
