"""Cuts a stream of blocks into overlapping chunks that are processed one at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from voxprior.dsp.spectra import Spectra
from voxprior.dsp.stft import frame_count

CORE_FRAMES = 2000  # 32 s
CORE_SAMPLES = 2_000_000  # over all channels, which shortens chunks at high rates
MIN_CORE_FRAMES = 64
CONTEXT_FRAMES = 64  # 1 s on each side, which the models see and nobody hears twice
LARGEST_SCALE = 1e15  # keeps a PSD within float32, at 300 dB over full scale


@dataclass(frozen=True)
class Chunk:
    samples: np.ndarray  # (channels, samples) float32 with a peak near 1, context included
    scale: float  # multiplies them back to their true size
    dtype: np.dtype  # of the true samples
    core: slice  # the frames that this chunk answers for
    hop: int

    @property
    def power_scale(self) -> float:
        """Multiplies powers back to their true size."""
        return min(self.scale, LARGEST_SCALE) ** 2

    def spectra(self) -> list[Spectra]:
        """Of each channel. Those that repeat the first share its object."""
        first = Spectra(self.samples[0], self.hop, self.core, self.scale)
        return [
            first
            if np.array_equal(x, self.samples[0])
            else Spectra(x, self.hop, self.core, self.scale)
            for x in self.samples
        ]

    @classmethod
    def of(cls, block: np.ndarray, core: slice, hop: int) -> Chunk:
        """Scaling keeps the squares of any finite signal within float32."""
        scale = float(np.abs(block).max()) or 1.0
        samples = np.ascontiguousarray((block / scale).T, np.float32)
        for channel in samples:
            offset = channel.mean()
            if abs(offset) > 0.05 * channel.std():  # less is harmless, and silence stays silent
                channel -= offset if np.ptp(channel) else channel[0]
        return cls(samples, scale, block.dtype, core, hop)


def chunks(blocks: Iterable[np.ndarray], hop: int, channels: int) -> Iterator[Chunk]:
    """The cores cover every frame of the recording once, however the blocks were cut."""
    core = int(np.clip(CORE_SAMPLES // (hop * channels), MIN_CORE_FRAMES, CORE_FRAMES))
    held: list[np.ndarray] = []
    length = lead = 0
    for block in blocks:
        held.append(block)
        length += len(block)
        while length >= (size := (lead + core + CONTEXT_FRAMES) * hop):
            joined = np.concatenate(held)
            yield Chunk.of(joined[:size], slice(lead, lead + core), hop)
            held = [joined[(lead + core - CONTEXT_FRAMES) * hop :]]
            length, lead = len(held[0]), CONTEXT_FRAMES
    yield Chunk.of(np.concatenate(held), slice(lead, frame_count(length, hop)), hop)
