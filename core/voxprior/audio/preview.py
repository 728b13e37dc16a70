"""A copy for listening, in the one format that every browser plays and seeks in exactly."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import numpy as np

from voxprior.audio.outlets import FileOutlet, Outlet
from voxprior.audio.recording import Recording
from voxprior.audio.writers import Write
from voxprior.options import PREVIEW_BITRATE, Delivery


class Preview(FileOutlet):
    def __init__(self, file: IO[bytes], like: Recording) -> None:
        super().__init__(file, like, Delivery(format="mp3", bitrate=PREVIEW_BITRATE))
        self._origin = self._origin._replace(readable=False)  # no tags, and no cover


class WithPreview:
    def __init__(self, outlet: Outlet, preview: Preview) -> None:
        self._outlet, self._preview = outlet, preview
        self.lossy, self.measure, self.info = outlet.lossy, outlet.measure, outlet.info

    @contextmanager
    def writing(self) -> Iterator[Write]:
        with self._outlet.writing() as write, self._preview.writing() as copy:

            def both(samples: np.ndarray) -> None:
                write(samples)
                copy(samples)

            yield both
