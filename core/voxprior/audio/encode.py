"""Write audio in blocks, in the nearest form to the input's that the format has."""

import io
import os
from typing import IO, Any, Self

import numpy as np
import soundfile
import soxr

from voxprior.audio.limiter import limit
from voxprior.audio.recording import Recording
from voxprior.audio.source import SAMPLE_BYTES
from voxprior.options import AudioFormat
from voxprior.results import OutputInfo

LOSSY_RATES = {
    "opus": (8000, 12000, 16000, 24000, 48000),
    "mp3": (8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000),
}
FLAC_SUBTYPES = {"PCM_U8": "PCM_S8", "PCM_16": "PCM_16"}
WRITE_FRAMES = 1 << 14  # one large write of Ogg overflows libsndfile's stack
WAV_BYTES = 0xFFFF0000  # past this, a WAV file's sizes need RF64


class _Output(io.FileIO):
    """Keeps a write's error for later, as libsndfile loses some and garbles the rest."""

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file.fileno(), "w", closefd=False)
        self._error: OSError | None = None

    def write(self, data: Any) -> int:
        rest = memoryview(data)
        try:
            while rest:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self._error = error
        return len(data)

    def check(self) -> None:
        if self._error:
            raise self._error


class Encoder:
    def __init__(self, file: IO[bytes], format: AudioFormat, like: Recording) -> None:
        rate, channels, subtype = like.rate, like.channels, like.source.subtype
        large = like.source.expected_frames * channels * SAMPLE_BYTES[subtype] > WAV_BYTES
        container, self.subtype = {
            "wav": ("RF64" if large else "WAV", subtype),
            "flac": ("FLAC", FLAC_SUBTYPES.get(subtype, "PCM_24")),
            "opus": ("OGG", "OPUS"),
            "mp3": ("MP3", "MPEG_LAYER_III"),
        }[format]
        rates = LOSSY_RATES.get(format, (rate,))
        self._rate = next((higher for higher in rates if higher >= rate), rates[-1])
        self._channels = 1 if format == "mp3" and channels > 2 else channels
        self._resampler = soxr.ResampleStream(rate, self._rate, self._channels, "float64")
        self._resamples = rate != self._rate
        self._file, self._format, self._frames = _Output(file), format, 0
        self._sound = soundfile.SoundFile(
            self._file, "w", self._rate, self._channels, self.subtype, None, container
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._sound:
            self.write(np.zeros((0, self._channels)), last=True)
        self._file.check()

    def write(self, samples: np.ndarray, last: bool = False) -> None:
        if samples.shape[1] != self._channels:
            samples = samples.mean(axis=1, keepdims=True)
        if self._resamples:
            samples = self._resampler.resample_chunk(samples.astype(np.float64), last)
        if self.subtype not in ("FLOAT", "DOUBLE"):
            samples = limit(samples, 0.9995, self._rate)
        if bits := {"PCM_U8": 8, "PCM_S8": 8, "PCM_16": 16}.get(self.subtype):
            # Rounded here, as libsndfile rounds down for some formats and so adds an offset.
            steps = np.minimum(np.rint(samples * 2 ** (bits - 1)), 2 ** (bits - 1) - 1)
            samples = steps.astype(np.int16) << (16 - bits)
        for start in range(0, len(samples), WRITE_FRAMES):
            self._sound.write(samples[start : start + WRITE_FRAMES])
        self._file.check()
        self._frames += len(samples)

    def info(self) -> OutputInfo:
        """What was written, once the encoder is closed."""
        return OutputInfo(
            format=self._format,
            sample_rate=self._rate,
            channels=self._channels,
            seconds=self._frames / self._rate,
            bytes=self._file.seek(0, os.SEEK_END),
        )
