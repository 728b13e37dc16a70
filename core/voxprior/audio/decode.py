"""Open a file by its content, with whichever decoder gets that kind of file right."""

import io
import re
from collections.abc import Iterator
from typing import IO

import numpy as np
import soundfile

from voxprior.audio import containers
from voxprior.audio.ffmpeg import FfmpegSource
from voxprior.audio.source import BLOCK_FRAMES, Source, check_track
from voxprior.errors import InvalidInput

# libsndfile opens more than these, but can stop early on MP3, FLAC and Vorbis.
PCM_CONTAINERS = {"WAV", "WAVEX", "RF64", "W64", "AIFF", "AU", "CAF", "NIST"}
MISREAD = ("MPEG", "GSM")  # it turns the padding after GSM into a loud burst
KEPT_SUBTYPES = {"PCM_S8": "PCM_U8", "ALAC_24": "PCM_24", "ALAC_32": "PCM_32"} | {
    name: name for name in ("PCM_U8", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")
}
CUT_SHORT = re.compile(r"(data|SSND|Riff size) : \d+ \(should be")


def open_source(file: IO[bytes], track: int | None = None) -> Source:
    """`file` must be seekable, and stay open while the source is in use."""
    if not file.seek(0, io.SEEK_END):
        raise InvalidInput("empty_audio", "The file is empty, so it holds no samples.")
    file = containers.with_true_wav_size(file)
    try:
        sndfile = SndfileSource(file)
    except soundfile.LibsndfileError:
        return FfmpegSource(file, track)
    if sndfile.container in PCM_CONTAINERS and not sndfile.coding.startswith(MISREAD):
        check_track(track, 1)
        return sndfile
    source = FfmpegSource(file, track, sndfile.subtype)
    # libsndfile keeps the rate that Opus was recorded at, where FFmpeg gives 48 kHz.
    return sndfile if sndfile.coding == "OPUS" and source.is_plain else source


class SndfileSource:
    track, tracks = 0, 1

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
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
        return soundfile.SoundFile(containers.View(self.file), "r")
