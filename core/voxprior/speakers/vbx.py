"""VBx (Landini et al., 2022) on paper M's chain: who speaks in each window, with nobody enrolled.

A talker's windows scatter with unit variance about a centre, and centres scatter with the variances
`between`. Equation numbers are that paper's.
"""

from typing import NamedTuple

import numpy as np

from voxprior.dsp.chain import Chain
from voxprior.speakers.embedder import unit
from voxprior.speakers.windows import Windows

TURNS = Chain(speaker_stays=0.98, silence_stays=0.5)
WINDOW_WORTH = 0.11  # F_A: windows overlap, and neighbours hold the same sounds
PAUSE_EVIDENCE, MOST_EVIDENCE = 0.25, 4.0  # nats a frame, and in all, that another may speak next
LEAST_SECONDS = 1.0  # a talker with less is dropped
CELL = 3  # windows that start in one cluster
ITERATIONS = 8


class Posterior(NamedTuple):
    shares: np.ndarray  # (windows, talkers)
    evidence: np.ndarray  # (windows, talkers): expected log likelihoods


def first_guess(windows: Windows, between: np.ndarray, least: int) -> np.ndarray:
    """Agglomerative clustering that errs towards too many talkers."""
    from scipy.cluster.hierarchy import fcluster, linkage  # slow to import

    cells = (windows.points - windows.points.mean(axis=0))[::CELL]
    labels = np.zeros(1, int)
    if len(cells) > 1:
        tree = linkage(unit(cells * np.sqrt(between / (1 + between))), "ward")
        labels = fcluster(tree, max(int(2 + 2.5 * len(cells) ** 0.5), least), "maxclust") - 1
    return np.eye(labels.max() + 1)[np.repeat(labels, CELL)[: len(windows.points)]]


def infer(
    windows: Windows,
    pauses: np.ndarray,
    between: np.ndarray,
    shares: np.ndarray,
    least: int,
    iterations: int = ITERATIONS,
) -> Posterior:
    """`pauses` are the silent frames before each window. At least `least` talkers are kept."""
    # What all the talkers share, such as a room, says nothing about which one speaks.
    points, worth = windows.points - windows.points.mean(axis=0), WINDOW_WORTH * windows.weights
    evidence = np.zeros_like(shares)
    for _ in range(iterations):
        counts = shares[:, _heard(windows, shares)].T * (worth / windows.copies)
        if len(counts) < least:
            break
        variances = 1 / (1 / between + counts.sum(axis=1, keepdims=True))  # (17)
        centres = variances * (counts @ points)  # (16)
        sizes = (variances + centres**2).sum(axis=1)
        found = worth[:, None] * (points @ centres.T - sizes / 2)  # (23)
        if _heard(windows, followed := _follow(found, pauses)).sum() < least:
            break
        shares, evidence = followed, found
    # If no iteration kept enough talkers, the guess stands for the evidence.
    return Posterior(shares, evidence if evidence.any() else shares)


def _heard(windows: Windows, shares: np.ndarray) -> np.ndarray:
    seconds = windows.seconds @ shares
    return seconds >= min(LEAST_SECONDS, seconds.max())


def _follow(evidence: np.ndarray, pauses: np.ndarray) -> np.ndarray:
    """The chain steps through windows and the gaps between them, and only a gap can be silence."""
    emissions = np.zeros((2 * len(evidence), 1 + evidence.shape[1]))
    emissions[::2, 0] = np.minimum(PAUSE_EVIDENCE * pauses, MOST_EVIDENCE)
    emissions[1::2, 0], emissions[1::2, 1:] = -np.inf, evidence
    return TURNS.posterior(emissions)[0][1::2, 1:]
