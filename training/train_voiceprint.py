"""Train the voiceprint: a background GMM with its subspace, a network, and the calibration.

Both are trained on speech that has been through the shipped enhancer, so train that first.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import nn

from training.corpus import RATE
from training.loop import add_loop_arguments, export, fit
from training.mixtures import Mixer, add_corpus_arguments
from training.speaker_examples import Examples, split_speakers
from training.speaker_network import SpeakerClassifier
from training.speaker_subspace import discriminant, train_subspace
from training.train_classic import gmm_arrays
from voxprior import models
from voxprior.speakers.calibrating import Session, calibrate
from voxprior.speakers.features import BANDS
from voxprior.speakers.shipped_embedder import ShippedEmbedder
from voxprior.speakers.subspace import Subspace

GMM_SHARE = 0.35  # of the fused score
BATCH_FRAMES = 6144
MARGIN = 0.2
COHORT = 1100


def train_network(examples: Examples, run: argparse.Namespace) -> nn.Module:
    def loss(model: nn.Module, rng: Generator, done: float) -> dict[str, torch.Tensor]:
        # Short stretches teach more for their cost; longer ones are more like the real task.
        frames = 64 if done < 0.5 else 96 if done < 0.85 else 128
        pairs = [examples.pair(rng, frames) for _ in range(BATCH_FRAMES // frames // 2)]
        logs, labels = zip(*pairs, strict=True)
        batch = torch.from_numpy(np.concatenate(logs)), torch.from_numpy(np.repeat(labels, 2))
        return model(*batch, margin=MARGIN * min(1, 3 * done))

    return fit(lambda: SpeakerClassifier(examples.classes), loss, run)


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


def save_cohort(examples: Examples) -> None:
    """The mean embeddings of the speakers who have the most speech."""
    embedder, rng = ShippedEmbedder(), np.random.default_rng(0)

    def embedding(index: int) -> np.ndarray:
        logs = examples.logs(index)
        return embedder.read(logs)([np.arange(logs.shape[1])])[0]

    cohort = []
    for speaker in np.argsort(-np.bincount(examples.speakers), kind="stable")[:COHORT]:
        own = rng.permutation(np.flatnonzero(examples.speakers == speaker))
        cohort.append(np.mean([embedding(index) for index in own[:4]], axis=0))
    np.save(models.FOLDER / "cohort.npy", np.array(cohort, np.float16))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_corpus_arguments(parser)
    add_loop_arguments(parser, steps=12500, rate=4e-3, decay=0.1)
    add = parser.add_argument
    add("--rounds", type=int, default=4, help="how many degraded copies of the speech to make")
    add("--extra-speech", type=Path, nargs="+", default=[], help="never used to calibrate")
    add("--unlabelled", nargs="+", default=[], help="subfolders of speech that mix speakers")
    run = parser.parse_args()
    examples = Examples(run)
    save_models(train_network(examples, run), *train_subspace(examples))
    save_cohort(examples)
    calibration, error_rate = calibrate(ShippedEmbedder(), calibration_sessions(run))
    (models.FOLDER / "calibration.json").write_text(calibration.model_dump_json() + "\n")
    print(f"Equal error rate across sessions, on held-out speakers: {error_rate:.2%}")


if __name__ == "__main__":
    main()
