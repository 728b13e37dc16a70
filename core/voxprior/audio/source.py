"""Where samples come from: anything that can be read in blocks, more than once."""

import sys
from collections.abc import Iterator
from typing import Protocol

import numpy as np

from voxprior.errors import InvalidInput

BLOCK_FRAMES = 1 << 16
SAMPLE_BYTES = {"PCM_U8": 1, "PCM_16": 2, "PCM_24": 3, "PCM_32": 4, "FLOAT": 4, "DOUBLE": 8}


class Source(Protocol):
    rate: int
    channels: int
    expected_frames: int  # as far as is known without decoding
    subtype: str  # libsndfile's name for the sample format that keeps the bit depth
    damaged: bool  # may turn true only once the blocks have been read

    def blocks(self) -> Iterator[np.ndarray]:
        """Floating-point (frames, channels) arrays, from the start."""
        ...


class ArraySource:
    subtype = "FLOAT"
    damaged = False

    def __init__(self, samples: np.ndarray, rate: int) -> None:
        samples = np.asarray(samples)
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

    def blocks(self) -> Iterator[np.ndarray]:
        for start in range(0, len(self.samples), BLOCK_FRAMES):
            yield to_float(self.samples[start : start + BLOCK_FRAMES])


class Excerpt:
    """A stretch of another source, between two times in seconds."""

    def __init__(self, whole: Source, start: float, end: float | None) -> None:
        self._whole, self._first = whole, round(start * whole.rate)
        self._stop = sys.maxsize if end is None else round(end * whole.rate)
        self.rate, self.channels, self.subtype = whole.rate, whole.channels, whole.subtype
        self.expected_frames = max(min(whole.expected_frames, self._stop) - self._first, 0)
        self.damaged = False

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


def to_float(samples: np.ndarray) -> np.ndarray:
    """Signed integers become fractions of their full scale."""
    if samples.dtype.kind == "i":
        return samples.astype(np.float32) / -float(np.iinfo(samples.dtype).min)
    return samples.astype(np.promote_types(samples.dtype, np.float32), copy=False)
