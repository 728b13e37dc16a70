"""Train the voiceprint: a background GMM with its subspace, a network, and the calibration.

Both are trained on speech that has been through the shipped enhancer, so train that first.
"""

import argparse
from collections.abc import Iterator

import numpy as np
import scipy.linalg
import torch
from numpy.random import Generator
from torch import nn

from training.corpus import RATE
from training.loop import add_loop_arguments, export, fit
from training.mixtures import Mixer, add_corpus_arguments
from training.speaker_examples import Examples, load_examples, split_speakers
from training.speaker_network import SpeakerClassifier
from training.synthetic_noise import random_curve
from training.train_classic import gmm_arrays
from voxprior import models
from voxprior.dsp.gmm import Gmm
from voxprior.speakers.calibrating import Session, calibrate
from voxprior.speakers.features import BANDS, cepstral_frames
from voxprior.speakers.shipped_embedder import ShippedEmbedder
from voxprior.speakers.subspace import Subspace

COMPONENTS, RANK = 128, 120
GMM_SHARE = 0.25  # of the fused score
BATCH, CROP_FRAMES = 64, 112


def crop(rng: Generator, logs: np.ndarray) -> np.ndarray:
    """A stretch of an example, through another microphone, with a band and a moment hidden."""
    start = rng.integers(max(1, logs.shape[1] - CROP_FRAMES))
    piece = logs.take(range(start, start + CROP_FRAMES), axis=1, mode="wrap").astype(np.float32)
    piece += 2 * np.log(random_curve(rng, BANDS, rng.uniform(0, 2.5))) + np.float32(
        rng.normal(0, 0.2)
    )
    band, moment = rng.integers(BANDS), rng.integers(CROP_FRAMES)
    for hidden in (
        piece[:, :, band : band + rng.integers(8)],
        piece[:, moment : moment + rng.integers(12)],
    ):
        hidden[:] = piece.mean()
    return piece


def train_network(examples: Examples, run: argparse.Namespace) -> nn.Module:
    def loss(model: nn.Module, rng: Generator) -> dict[str, torch.Tensor]:
        chosen = rng.integers(len(examples.labels), size=BATCH)
        logs = np.stack([crop(rng, examples.logs[index]) for index in chosen])
        return {"margin": model(torch.from_numpy(logs), torch.from_numpy(examples.labels[chosen]))}

    return fit(lambda: SpeakerClassifier(examples.labels.max() + 1), loss, run)


def train_subspace(examples: Examples, iterations: int = 6) -> tuple[Subspace, np.ndarray]:
    """By EM. Also returns each example's coordinates."""
    rng = np.random.default_rng(0)
    frames = [cepstral_frames(logs.astype(np.float32)) for logs in examples.logs]
    sample = np.vstack([points[::14] for points in frames])
    background = Gmm.fit(sample, COMPONENTS, diagonal=True, iterations=15)
    background = Gmm(*(array.astype(np.float32) for array in gmm_arrays("", background).values()))
    subspace = Subspace(
        background, rng.normal(0, 0.02, (*background.means.shape, RANK)).astype("f4")
    )
    statistics = [
        subspace.statistics(background.posterior(background.moments(x))[0], x) for x in frames
    ]
    counts, offsets = map(np.array, zip(*statistics, strict=True))
    batches = np.array_split(np.arange(len(frames)), len(frames) // 500 + 1)
    for _ in range(iterations):
        weighted, crossed, spread = 0, 0, 0
        for batch in batches:
            means, precisions = subspace.posterior(counts[batch], offsets[batch])
            moments = (
                torch.linalg.inv(torch.from_numpy(precisions)).numpy()
                + means[:, :, None] * means[:, None]
            )
            weighted += counts[batch].T @ moments.reshape(len(batch), -1)
            crossed += offsets[batch].T @ means
            spread += moments.sum(axis=0) / len(frames)
        basis = crossed.reshape(subspace.basis.shape) @ np.linalg.inv(
            weighted.reshape(-1, RANK, RANK)
        )
        # Rescaling so that the coordinates have unit covariance makes EM converge far sooner.
        subspace = Subspace(background, basis @ np.linalg.cholesky(spread))
    return subspace, np.vstack([subspace.posterior(counts[b], offsets[b])[0] for b in batches])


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


def calibration_sessions(run: argparse.Namespace) -> Iterator[Session]:
    """Speakers that were kept out of training, as recorded and in held-out noise."""
    mixer, rng = Mixer(run, held_out=True), np.random.default_rng(0)
    for clips in split_speakers(run)[1]:
        for clip in clips:
            speech = clip.samples[: 32 * RATE].astype(np.float32)
            yield Session(clip.speaker, clip.name, speech)
            noise = np.concatenate([mixer.noise(rng, 4 * RATE) for _ in range(8)])[: len(speech)]
            noisy = speech + noise * speech.std() * 10 ** (-rng.uniform(3, 15) / 20)
            yield Session(clip.speaker, clip.name, noisy, enrols=False)


def save_models(
    classifier: nn.Module, subspace: Subspace, coordinates: np.ndarray, labels: np.ndarray
) -> None:
    logs = torch.zeros(1, 2, 20, BANDS)
    export(classifier.network, {"logs": logs}, 2, models.FOLDER / "voiceprint.onnx")
    norm, _, linear = (layer.requires_grad_(False) for layer in classifier.embed)
    scale = norm.weight / (norm.running_var + norm.eps).sqrt()
    np.savez(
        models.FOLDER / "voiceprint.npz",
        **gmm_arrays("background", subspace.background),
        basis=subspace.basis,
        gmm_mean=coordinates.mean(axis=0),
        gmm_projection=discriminant(coordinates, labels),
        gmm_weight=np.float32(GMM_SHARE**0.5),
        network_mean=(norm.running_mean - norm.bias / scale).numpy(),
        network_projection=(linear.weight * scale).T.numpy(),
        network_weight=np.float32((1 - GMM_SHARE) ** 0.5),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_corpus_arguments(parser)
    add_loop_arguments(parser, steps=5000, rate=3e-3)
    parser.add_argument("--examples", type=int, default=14, help="per speed, for 30 s of a speaker")
    parser.add_argument(
        "--unlabelled",
        nargs="+",
        default=[],
        metavar="NAME",
        help="subfolders of speech that mix speakers",
    )
    run = parser.parse_args()
    examples = load_examples(run, run.checkpoint.with_suffix(".examples.npz"))
    save_models(train_network(examples, run), *train_subspace(examples), examples.labels)
    calibration, error_rate = calibrate(ShippedEmbedder(), calibration_sessions(run))
    (models.FOLDER / "calibration.json").write_text(calibration.model_dump_json() + "\n")
    print(f"Equal error rate across sessions, on held-out speakers: {error_rate:.2%}")


if __name__ == "__main__":
    main()
