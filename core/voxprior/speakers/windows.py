"""Short stretches of speech, whose embeddings tell talkers apart."""

from typing import NamedTuple

import numpy as np

from voxprior.dsp.stft import HOP_SECONDS
from voxprior.speakers.embedder import Embed

WINDOW_FRAMES, STEP_FRAMES = 94, 24
LONGEST_PAUSE = 30  # frames, past which a window would often span two talkers
COPY_DISTANCE = 0.2  # other words by the same talker lie at 0.3 to 1
STEP_SECONDS = STEP_FRAMES * HOP_SECONDS


class Windows(NamedTuple):
    points: np.ndarray  # (windows, size)
    centres: np.ndarray  # frames
    weights: np.ndarray  # less than one for a window that pauses cut short
    copies: np.ndarray  # how often each is heard, as in a message that is played again and again

    @property
    def seconds(self) -> np.ndarray:
        """Of new speech, as a copy says nothing more about a voice."""
        return STEP_SECONDS * self.weights / self.copies

    def placed(self, axes: np.ndarray) -> Windows:
        """On axes where one talker's windows scatter with unit variance; with copies counted."""
        points = self.points @ axes
        sizes = (points**2).sum(axis=1)
        distances = (sizes[:, None] + sizes - 2 * points @ points.T) / (2 * axes.shape[1])
        alike = np.maximum(1 - distances / COPY_DISTANCE, 0)
        overlapping = np.abs(self.centres[:, None] - self.centres) < WINDOW_FRAMES
        copies = alike.sum(axis=1) / (alike * overlapping).sum(axis=1)
        return self._replace(points=points, copies=copies)

    @classmethod
    def of(cls, embed: Embed, talking: np.ndarray, core: slice) -> Windows | None:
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
        return cls(embed(stretches), np.array(centres), weights, np.ones_like(weights))


def _centres(frames: int) -> list[int]:
    count = max(round(frames / STEP_FRAMES), min(frames, 1))
    return [int((number + 0.5) * frames / count) for number in range(count)]
