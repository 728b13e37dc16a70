"""A source held to the limits, with what was learned about it while reading."""

from collections.abc import Callable, Iterator

import numpy as np

from voxprior.audio.source import Source
from voxprior.dsp.chunks import Chunk, chunks
from voxprior.dsp.stft import hop_length
from voxprior.errors import InvalidInput
from voxprior.options import MAX_RATE, MIN_RATE, Limits
from voxprior.results import InputInfo, Notice

MAX_CHANNELS = 8


class Recording:
    """`progress` hears the fraction read between pieces of work, and may raise to stop the job."""

    def __init__(
        self,
        source: Source,
        *,
        channel: int | None = None,
        limits: Limits | None = None,
        progress: Callable[[float], None] = lambda _: None,
    ) -> None:
        if not MIN_RATE <= source.rate <= MAX_RATE:
            raise InvalidInput(
                "unsupported_rate",
                f"The sample rate is {source.rate} Hz; it must be {MIN_RATE} to {MAX_RATE} Hz.",
            )
        if not 1 <= source.channels <= MAX_CHANNELS:
            raise InvalidInput(
                "unsupported_channels",
                f"The audio has {source.channels} channels; it must have 1 to {MAX_CHANNELS}.",
            )
        if channel is not None and channel >= source.channels:
            raise InvalidInput(
                "no_such_channel",
                f"There is no channel {channel}: the audio has {source.channels}, counted from 0.",
            )
        self.source = source
        self.rate, self.hop = source.rate, hop_length(source.rate)
        self.frame_seconds = self.hop / self.rate
        self.channels = source.channels if channel is None else 1
        self.limits = limits or Limits()
        self._progress = progress
        self.frames = 0
        self.span: tuple[float, float] = 0, 1  # the part of the job that this reading is
        self._picked = slice(None) if channel is None else slice(channel, channel + 1)
        self._clipped = False
        self.limits.check(source.expected_frames, source.rate, source.channels)

    @property
    def expected_seconds(self) -> float:
        return self.source.expected_frames / self.rate

    def blocks(self) -> Iterator[np.ndarray]:
        self.frames = 0
        for whole in self.source.blocks():
            self.report()
            block = whole[:, self._picked]
            self._check_values(block)
            self.frames += len(block)
            self.limits.check(self.frames, self.rate, self.source.channels)
            yield block
        if not self.frames:
            raise InvalidInput("empty_audio", "The audio holds no samples.")

    def chunks(self) -> Iterator[Chunk]:
        return chunks(self.blocks(), self.hop, self.channels)

    def report(self) -> None:
        start, end = self.span
        self._progress(
            start + (end - start) * min(1, self.frames / max(1, self.source.expected_frames))
        )

    def info(self) -> InputInfo:
        source, seconds = self.source, self.frames / self.rate
        return InputInfo(
            sample_rate=self.rate, channels=source.channels, seconds=seconds, track=source.track
        )

    def warnings(self) -> list[Notice]:
        found = {}
        if self.source.damaged:
            found["truncated"] = (
                "The file is cut short or damaged. "
                f"The {self.frames / self.rate:.2f} s that could be read were used."
            )
        if self._clipped:
            found["clipped"] = "The input is clipped. Record at a lower level."
        return [Notice(code=code, message=message) for code, message in found.items()]

    def _check_values(self, block: np.ndarray) -> None:
        peak = np.abs(block).max(initial=0)
        if not np.isfinite(peak):
            at = (self.frames + np.isfinite(block).all(axis=1).argmin()) / self.rate
            raise InvalidInput(
                "non_finite_samples", f"The audio has a NaN or infinite sample at {at:.3f} s."
            )
        if peak >= 0.98 and not self._clipped:  # mu-law's full scale is the lowest
            # Three equal samples in a row: a single one is only a normalised peak.
            flat = (block[1:] == block[:-1]) & (np.abs(block[1:]) >= 0.98)
            self._clipped = bool((flat[1:] & flat[:-1]).any())
