"""A job's large outputs, gathered in scratch files and then stored."""

import io
from typing import IO

import numpy as np

from voxprior.audio.recording import Recording
from voxprior.jobs.rendering import Rendering
from voxprior_store import arrays
from voxprior_worker.attempt import Attempt


class StoredOutputs(Rendering):
    def __init__(self, attempt: Attempt, recording: Recording) -> None:
        super().__init__(recording)
        self._attempt = attempt
        self._rows: dict[str, IO[bytes]] = {}
        self._arrays: dict[str, dict[str, np.ndarray]] = {}

    def rows(self, archive: str, rows: np.ndarray) -> None:
        if archive not in self._rows:
            self._rows[archive] = self._attempt.scratch_file()
        self._rows[archive].write(arrays.encode_rows(archive, rows))

    def array(self, archive: str, name: str, values: np.ndarray) -> None:
        self._arrays.setdefault(archive, {})[name] = values

    def store(self) -> None:
        files = {f"{archive}/rows": file for archive, file in self._rows.items()}
        for archive, named in (self._arrays | {"plot": self.spectrograms.arrays()}).items():
            files[f"{archive}/arrays"] = io.BytesIO(arrays.to_npz(named))
        self._attempt.outputs |= {name: self._attempt.write(file) for name, file in files.items()}
