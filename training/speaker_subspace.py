"""The voiceprint's background GMM, the subspace in which it adapts, and their projection."""

import numpy as np
import scipy.linalg
import torch

from training.speaker_examples import Examples
from training.train_classic import gmm_arrays
from voxprior.dsp.gmm import Gmm
from voxprior.speakers.features import cepstral_frames
from voxprior.speakers.subspace import Subspace

COMPONENTS, RANK = 128, 120
MOST_EXAMPLES = 25000


def train_subspace(
    examples: Examples, iterations: int = 6
) -> tuple[Subspace, np.ndarray, np.ndarray]:
    """By EM. Also returns the coordinates and the speakers of the examples that it used."""
    rng = np.random.default_rng(0)
    chosen = np.arange(len(examples.speakers))[-MOST_EXAMPLES:]
    frames = [cepstral_frames(examples.logs(i)) for i in chosen]
    sample = np.vstack([points[::24] for points in frames])
    background = Gmm.fit(sample, COMPONENTS, diagonal=True, iterations=15)
    background = Gmm(*(array.astype(np.float32) for array in gmm_arrays("", background).values()))
    basis = rng.normal(0, 0.02, (*background.means.shape, RANK)).astype(np.float32)
    subspace = Subspace(background, basis)
    statistics = [
        subspace.statistics(background.posterior(background.moments(x))[0], x) for x in frames
    ]
    counts, offsets = map(np.array, zip(*statistics, strict=True))
    batches = np.array_split(np.arange(len(frames)), len(frames) // 500 + 1)
    for _ in range(iterations):
        weighted, crossed, spread = 0, 0, 0
        for batch in batches:
            means, precisions = subspace.posterior(counts[batch], offsets[batch])
            covariances = torch.linalg.inv(torch.from_numpy(precisions)).numpy()
            moments = covariances + means[:, :, None] * means[:, None]
            weighted += counts[batch].T @ moments.reshape(len(batch), -1)
            crossed += offsets[batch].T @ means
            spread += moments.sum(axis=0) / len(frames)
        inverses = np.linalg.inv(weighted.reshape(-1, RANK, RANK))
        basis = crossed.reshape(subspace.basis.shape) @ inverses
        # Rescaling so that the coordinates have unit covariance makes EM converge far sooner.
        subspace = Subspace(background, basis @ np.linalg.cholesky(spread))
    coordinates = np.vstack([subspace.posterior(counts[b], offsets[b])[0] for b in batches])
    return subspace, coordinates, examples.speakers[chosen]


def discriminant(vectors: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The projection of a two-covariance PLDA: a speaker's own variation is made white, and each
    direction is weighted by the share of its variance that lies between speakers."""
    _, classes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    centres = np.zeros((len(sizes), vectors.shape[1]))
    np.add.at(centres, classes, vectors / sizes[classes, None])
    within = np.cov((vectors - centres[classes]).T)
    within += np.trace(within) / len(within) * np.eye(len(within))  # real sessions differ more
    ratios, directions = scipy.linalg.eigh(np.cov(centres.T), within)
    return (directions * np.sqrt(ratios / (1 + ratios))).astype(np.float32)
