"""When there is speech on one channel."""

import numpy as np

from voxprior.dsp.runs import speech_mask
from voxprior.options import Segmenting

DEFAULTS = Segmenting()


class Timeline:
    """One number per frame, which is 1 MB an hour."""

    def __init__(self, frame_seconds: float) -> None:
        self._frame_seconds = frame_seconds
        self._presence: list[np.ndarray] = []

    def add(self, presence: np.ndarray) -> None:
        self._presence.append(presence.astype(np.float32))

    def presence(self) -> np.ndarray:
        return np.concatenate(self._presence)

    def speech(self, rules: Segmenting = DEFAULTS) -> np.ndarray:
        return speech_mask(
            self.presence() > rules.threshold,
            round(rules.min_speech / self._frame_seconds),
            round(rules.min_silence / self._frame_seconds),
        )

    def talking(self) -> np.ndarray:
        """Without the pauses that segments bridge."""
        return (self.presence() > 0.5) & self.speech()

    def talking_seconds(self) -> float:
        return round(float(self.talking().sum()) * self._frame_seconds, 3)
