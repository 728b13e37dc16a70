"""Open a file by its content, with whichever decoder gets that kind of file right."""

import io
import re
from collections.abc import Iterator
from typing import IO

import numpy as np
import soundfile

from voxprior.audio import containers
from voxprior.audio.source import BLOCK_FRAMES, Source
from voxprior.errors import InvalidInput

# libsndfile opens more than these, but can stop early on MP3, FLAC and Vorbis.
PCM_CONTAINERS = {"WAV", "WAVEX", "RF64", "W64", "AIFF", "AU", "CAF", "NIST"}
MISREAD = ("MPEG", "GSM")  # it turns the padding after GSM into a loud burst
KEPT_SUBTYPES = {"PCM_S8": "PCM_U8", "ALAC_24": "PCM_24", "ALAC_32": "PCM_32"} | {
    name: name for name in ("PCM_U8", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")
}
CUT_SHORT = re.compile(r"(data|SSND|Riff size) : \d+ \(should be")


def open_source(file: IO[bytes]) -> Source:
    """`file` must be seekable, and stay open while the source is in use."""
    if not file.seek(0, io.SEEK_END):
        raise InvalidInput("empty_audio", "The file is empty, so it holds no samples.")
    file = containers.with_true_wav_size(file)
    try:
        sndfile = SndfileSource(file)
    except soundfile.LibsndfileError:
        return _ffmpeg_source(file, None)
    if sndfile.coding == "OPUS":  # libsndfile keeps the rate it was recorded at; FFmpeg does not
        suits = containers.is_one_whole_ogg_stream(file)
    else:
        suits = sndfile.container in PCM_CONTAINERS and not sndfile.coding.startswith(MISREAD)
    return sndfile if suits else _ffmpeg_source(file, sndfile.subtype)


def _ffmpeg_source(file: IO[bytes], subtype: str | None) -> Source:
    from voxprior.audio.ffmpeg import FfmpegSource  # slow to import, and WAV does not need it

    return FfmpegSource(file, subtype)


class SndfileSource:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        with self._open() as sound:
            self.rate: int = sound.samplerate
            self.channels: int = sound.channels
            self.expected_frames: int = sound.frames
            self.container: str = sound.format
            self.coding: str = sound.subtype
            self.subtype = KEPT_SUBTYPES.get(sound.subtype, "PCM_16")
            self.damaged = bool(CUT_SHORT.search(sound.extra_info))

    def blocks(self) -> Iterator[np.ndarray]:
        dtype = "float64" if self.subtype == "DOUBLE" else "float32"
        with self._open() as sound:
            try:
                while len(block := sound.read(BLOCK_FRAMES, dtype, always_2d=True)):
                    yield block
            except soundfile.LibsndfileError:
                self.damaged = True

    def _open(self) -> soundfile.SoundFile:
        self._file.seek(0)
        return soundfile.SoundFile(containers.Overlay(self._file), "r")
