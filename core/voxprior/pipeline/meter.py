"""The noise's levels, as a sound level meter would give them with nobody talking."""

from typing import Any

import numpy as np

from voxprior.audio.recording import Recording
from voxprior.dsp.chunks import Chunk
from voxprior.noise import weightings

FAST_SECONDS = 0.125  # the time constant of IEC 61672's F weighting
EXCEEDED = (10, 50, 90)  # per cent of the time


class NoiseMeter:
    def __init__(self, recording: Recording) -> None:
        self._recording, self._octaves = recording, weightings.octaves_at(recording.rate)
        self._sums, self._a_weighted = np.zeros(1 + len(self._octaves)), list[np.ndarray]()

    def add(self, chunk: Chunk, powers: np.ndarray) -> None:
        """`powers` are the noise's, in each frame and bin of the chunk's core."""
        bands = powers @ weightings.bin_weights(chunk.samples, chunk.hop, self._recording.rate)
        # A frame that hangs over an end of the recording holds a click that is not in it.
        whole = np.arange(1, chunk.samples.shape[1] // chunk.hop)
        inside = np.isin(np.arange(len(bands)) + chunk.core.start, whole)
        bands = bands[inside] if len(whole) else bands
        self._sums += bands.sum(axis=0)
        self._a_weighted.append(bands[:, 0].astype(np.float32))

    def finish(self, offset: float) -> dict[str, Any]:
        """`offset` is added to every level."""
        frames, recording = np.concatenate(self._a_weighted), self._recording
        level_a, *octaves = decibels(self._sums / len(frames), offset)
        decay = np.exp(-np.arange(0, 10 * FAST_SECONDS, recording.frame_seconds) / FAST_SECONDS)
        fast, full = (np.convolve(x, decay)[: len(frames)] for x in (frames, np.ones_like(frames)))
        exceeded = decibels(np.percentile(fast / full, [100 - n for n in EXCEEDED]), offset)
        return {f"l{n}": level for n, level in zip(EXCEEDED, exceeded, strict=True)} | {
            "level_a": level_a,
            "octaves": [
                {"frequency": centre, "level": level}
                for centre, level in zip(self._octaves, octaves, strict=True)
            ],
        }


def decibels(powers: np.ndarray, offset: float = 0) -> list[float | None]:
    return [round(10 * float(np.log10(x)) + offset, 2) if x > 0 else None for x in powers]
