"""Runs of equal values in a sequence of frames."""

import numpy as np


def runs(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each run's first index, stop index and value."""
    starts = np.flatnonzero(np.concatenate([[True], values[1:] != values[:-1]]))
    return starts, np.append(starts[1:], len(values)), values[starts]


def speech_mask(active: np.ndarray, min_speech: int, min_silence: int) -> np.ndarray:
    """Bridge short pauses between speech, then drop speech that is still short."""
    starts, stops, values = runs(active)
    bridged = (stops - starts < min_silence) & (starts > 0) & (stops < len(active))
    starts, stops, values = runs(np.repeat(values | bridged, stops - starts))
    return np.repeat(values & (stops - starts >= min_speech), stops - starts)
