"""Where samples come from: anything that can be read in blocks, more than once."""

import sys
from collections.abc import Iterator
from typing import IO, Protocol

import numpy as np
from numpy.typing import ArrayLike

from voxprior.errors import InvalidInput

BLOCK_FRAMES = 1 << 16
SAMPLE_BYTES = {"PCM_U8": 1, "PCM_16": 2, "PCM_24": 3, "PCM_32": 4, "FLOAT": 4, "DOUBLE": 8}


class Source(Protocol):
    rate: int
    channels: int
    expected_frames: int  # as far as is known without decoding
    subtype: str  # libsndfile's name for the sample format that keeps the bit depth
    damaged: bool  # may turn true only once the blocks have been read
    track: int  # among the file's sound tracks
    tracks: int

    @property
    def file(self) -> IO[bytes] | None: ...

    def blocks(self) -> Iterator[np.ndarray]:
        """Floating-point (frames, channels) arrays, from the start."""
        ...


class ArraySource:
    subtype = "FLOAT"
    damaged, file, track, tracks = False, None, 0, 1

    def __init__(self, samples: ArrayLike, rate: int) -> None:
        try:
            samples = np.asarray(samples)
        except ValueError:
            raise InvalidInput("invalid_samples", "The samples' rows differ in length.") from None
        if samples.ndim not in (1, 2) or samples.dtype.kind not in "fi":
            raise InvalidInput(
                "invalid_samples",
                "Samples must be floats or signed integers, shaped (frames,) or "
                f"(frames, channels), not {samples.dtype} {samples.shape}.",
            )
        if rate != int(rate):
            raise InvalidInput("unsupported_rate", f"The rate must be a whole number, not {rate}.")
        self.samples = samples[:, None] if samples.ndim == 1 else samples
        self.rate = int(rate)
        self.expected_frames, self.channels = self.samples.shape
        self._full_scale = _full_scale(samples)

    def blocks(self) -> Iterator[np.ndarray]:
        for start in range(0, len(self.samples), BLOCK_FRAMES):
            block = self.samples[start : start + BLOCK_FRAMES]
            if self._full_scale:
                block = block.astype(np.float32) / self._full_scale
            yield block.astype(np.promote_types(block.dtype, np.float32), copy=False)


class Excerpt:
    """A stretch of another source, between two times in seconds."""

    def __init__(self, whole: Source, start: float, end: float | None) -> None:
        self._whole, self._first = whole, round(start * whole.rate)
        self._stop = sys.maxsize if end is None else round(end * whole.rate)
        self.rate, self.channels, self.subtype = whole.rate, whole.channels, whole.subtype
        self.expected_frames = max(min(whole.expected_frames, self._stop) - self._first, 0)
        self.damaged, self.file, self.track, self.tracks = False, None, whole.track, whole.tracks

    def blocks(self) -> Iterator[np.ndarray]:
        at = 0
        for block in self._whole.blocks():
            yield block[max(self._first - at, 0) : self._stop - at]
            if (at := at + len(block)) >= self._stop:
                return
        self.damaged = self._whole.damaged
        if self._first >= at > 0:
            raise InvalidInput(
                "invalid_option", f"start: the audio ends at {at / self.rate:.2f} s."
            )


def check_track(track: int | None, tracks: int) -> None:
    if track is not None and track >= tracks:
        detail = f"There is no track {track}: the audio has {tracks}, counted from 0."
        raise InvalidInput("no_such_track", detail)


def _full_scale(samples: np.ndarray) -> float | None:
    """Of integers. A wide type often holds 16-bit values, as any list of them does."""
    if samples.dtype.kind == "f":
        return None
    if samples.itemsize <= 2:
        return -float(np.iinfo(samples.dtype).min)
    peak = max(int(samples.max(initial=0)), -int(samples.min(initial=0)))
    if peak <= 2**15:
        return 2.0**15
    padded = not np.bitwise_or.reduce(samples, axis=None) & 0xFF  # as decoders widen 24 bits
    if peak <= 2**31 and (padded or peak > 2**23):
        return 2.0**31
    raise InvalidInput(
        "invalid_samples",
        f"These integers peak at {peak}, which suits neither 16-bit nor 32-bit audio. "
        "Divide them by their full scale, to give floats.",
    )
