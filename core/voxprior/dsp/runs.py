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


def nearest(among: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """For each of `frames`, the closest of the rising frames `among`."""
    return among[np.searchsorted((among[1:] + among[:-1]) / 2, frames)]


def stretches(mask: np.ndarray) -> list[tuple[int, int]]:
    """The first and the stop index of each run of true values."""
    starts, stops, values = runs(mask)
    return list(zip(starts[values].tolist(), stops[values].tolist(), strict=True))


def widened(mask: np.ndarray, frames: int) -> np.ndarray:
    return np.convolve(mask, np.ones(2 * frames + 1, bool))[frames : frames + len(mask)]
