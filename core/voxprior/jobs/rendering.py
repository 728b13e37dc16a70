"""What the worker and the command line both make of a job: an audio file, and pictures."""

from collections.abc import Sequence
from typing import IO

import numpy as np

from voxprior.audio.encode import Encoder
from voxprior.audio.recording import Recording
from voxprior.dsp.chunks import Chunk
from voxprior.jobs.enhance import enhance
from voxprior.jobs.sink import Sink
from voxprior.options import AudioFormat, EnhanceOptions
from voxprior.plot.summary import Spectrograms
from voxprior.results import EnhanceResult
from voxprior.speakers.gallery import Gallery


class Rendering(Sink):
    def __init__(self, recording: Recording, *, draws: bool = True) -> None:
        self.recording, self._draws = recording, draws
        self.spectrograms = Spectrograms(recording.rate)

    def enhance_into(
        self,
        file: IO[bytes],
        format: AudioFormat,
        options: EnhanceOptions,
        gallery: Gallery | None = None,
        noise: Recording | None = None,
    ) -> EnhanceResult:
        with Encoder(file, format, self.recording) as self._encoder:
            result = enhance(self.recording, options, self, gallery, noise)
        return result.model_copy(update={"output": self._encoder.info()})

    def audio(self, samples: np.ndarray) -> None:
        self._encoder.write(samples)

    def spectra(self, name: str, chunk: Chunk, channels: Sequence[np.ndarray]) -> None:
        if self._draws:
            self.spectrograms.add(name, chunk, channels)
