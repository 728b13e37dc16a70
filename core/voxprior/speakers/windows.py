"""Short stretches of speech, whose embeddings tell talkers apart."""

from typing import NamedTuple

import numpy as np

from voxprior.dsp.stft import HOP_SECONDS
from voxprior.speakers.embedder import Embed

WINDOW_FRAMES, STEP_FRAMES = 94, 24
LONGEST_PAUSE = 30  # frames, past which a window would often span two talkers
STEP_SECONDS = STEP_FRAMES * HOP_SECONDS


class Windows(NamedTuple):
    points: np.ndarray  # (windows, size)
    centres: np.ndarray  # frames
    weights: np.ndarray  # less than one for a window that pauses cut short

    @classmethod
    def of(cls, embed: Embed, talking: np.ndarray, core: slice) -> "Windows | None":
        """Those centred in `core`, from whose start their centres count."""
        found = [
            (run[at] - core.start, run[max(at - WINDOW_FRAMES // 2, 0) : at + WINDOW_FRAMES // 2])
            for run in np.split(talking, np.flatnonzero(np.diff(talking) > LONGEST_PAUSE) + 1)
            for at in _centres(len(run))
            if core.start <= run[at] < core.stop
        ]
        if not found:
            return None
        centres, stretches = zip(*found, strict=True)
        weights = np.sqrt(np.array(list(map(len, stretches))) / WINDOW_FRAMES)
        return cls(embed(stretches), np.array(centres), weights)


def _centres(frames: int) -> list[int]:
    count = max(round(frames / STEP_FRAMES), min(frames, 1))
    return [int((number + 0.5) * frames / count) for number in range(count)]
