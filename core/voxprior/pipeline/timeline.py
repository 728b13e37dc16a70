"""When there is speech on one channel."""

from collections.abc import Iterator

import numpy as np

from voxprior.dsp.runs import runs, speech_mask
from voxprior.options import Segmenting

DEFAULTS = Segmenting()


class Timeline:
    """One number per frame, which is 1 MB an hour."""

    def __init__(self, frame_seconds: float) -> None:
        self._frame_seconds = frame_seconds
        self._presence: list[np.ndarray] = []

    def add(self, presence: np.ndarray) -> None:
        self._presence.append(presence.astype(np.float32))

    def speech(self, rules: Segmenting = DEFAULTS) -> np.ndarray:
        return speech_mask(
            np.concatenate(self._presence) > rules.threshold,
            round(rules.min_speech / self._frame_seconds),
            round(rules.min_silence / self._frame_seconds),
        )

    def talking_seconds(self) -> float:
        """Without the pauses that segments bridge."""
        talking = (np.concatenate(self._presence) > 0.5) & self.speech()
        return round(float(talking.sum()) * self._frame_seconds, 3)

    def spans(
        self, rules: Segmenting, labels: np.ndarray | int
    ) -> Iterator[tuple[float, float, int]]:
        """The start, end and label of each stretch of speech. Labels are -1 or more."""
        for first, stop, state in zip(*runs(self.speech(rules) * (labels + 2)), strict=True):
            edges = np.array([first - 0.5, stop - 0.5]) * self._frame_seconds
            if state:
                yield *np.maximum(edges, 0).round(3), state - 2
