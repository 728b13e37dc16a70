"""The axes on which the voiceprint's windows tell a meeting's talkers apart (a PLDA model)."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import scipy.linalg

from training.meetings import Meeting
from voxprior import models
from voxprior.audio.recording import Recording
from voxprior.audio.source import ArraySource
from voxprior.dsp.stft import HOP_SECONDS, MODEL_RATE
from voxprior.pipeline.steps import steps
from voxprior.speakers.shipped_embedder import ShippedEmbedder
from voxprior.speakers.windows import WINDOW_FRAMES, Windows

AXES, SHRINKAGE = 128, 0.3
FEWEST_WINDOWS, MOST_WINDOWS = 8, 54


def save_talker_space(meetings: Iterable[Meeting], folder: Path) -> None:
    """Talkers are measured from their own meeting's mean, as its room is no help in it."""
    bundle = models.Bundle(folder, "network.onnx", "arrays.npz")
    embedder, windows, centres = ShippedEmbedder(bundle), [], []
    for meeting in meetings:
        if len(talkers := list(_each_talkers_windows(embedder, meeting))) > 1:
            means = np.array([own.mean(axis=0) for own in talkers])
            windows += [own[:MOST_WINDOWS] - own.mean(axis=0) for own in talkers]
            centres.append((means - means.mean(axis=0)) / np.sqrt(1 - 1 / len(means)))
    within = _shrunk(np.cov(np.vstack(windows).T), np.eye(embedder.size))
    between = _shrunk(np.cov(np.vstack(centres).T), np.cov(embedder.cohort.T))
    variances, axes = scipy.linalg.eigh(between, within)
    space = {"between": variances[-AXES:].clip(1e-3), "talker_axes": axes[:, -AXES:]}
    space = {name: array.astype("f2") for name, array in space.items()}
    np.savez(folder / "arrays.npz", **bundle.arrays | space)


def _shrunk(covariance: np.ndarray, shape: np.ndarray) -> np.ndarray:
    return (1 - SHRINKAGE) * covariance + SHRINKAGE * shape * covariance.trace() / shape.trace()


def _each_talkers_windows(embedder: ShippedEmbedder, meeting: Meeting) -> Iterator[np.ndarray]:
    """Only whole windows in which nobody else speaks."""
    found, start = [], 0
    for _, (heard,) in steps(Recording(ArraySource(meeting.samples, MODEL_RATE))):
        if len(heard.own_talking):
            own = Windows.of(embedder.read(heard, False), heard.talking, heard.noisy.core)
            found += [own._replace(centres=own.centres + start)] if own else []
        start += len(heard.presence[heard.noisy.core])
    points, centres, weights, _ = map(np.concatenate, zip(*found, strict=True))
    times, reach = centres * HOP_SECONDS, WINDOW_FRAMES * HOP_SECONDS / 2
    near = {turn.speaker: np.zeros(len(times), bool) for turn in meeting.turns}
    for first, last, speaker in meeting.turns:
        near[speaker] |= (first - reach < times) & (times < last + reach)
    usable = (np.sum(list(near.values()), axis=0) == 1) & (weights > 0.75)
    yield from (
        points[own & usable] for own in near.values() if (own & usable).sum() > FEWEST_WINDOWS
    )
