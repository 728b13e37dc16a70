"""Train the learned prior, and write its bundle."""

import argparse
from pathlib import Path

import numpy as np

from training.loop import add_loop_arguments, export, fit, save_weights
from training.mixtures import Mixer, add_corpus_arguments
from training.prior_loss import Batch, loss_terms
from training.prior_network import BANDS, WIDTH, PriorNetwork
from voxprior import models
from voxprior.prior.features import BINS, PHASE_BINS

CLIP_SAMPLES = 49152
INPUTS = {"levels": (1, None, 3, BINS), "phases": (1, None, 4, PHASE_BINS)}
STATES = {"states": (BANDS, 1, None, WIDTH)}


def save_networks(model: PriorNetwork, folder: Path) -> None:
    export(model.trunk, INPUTS, folder / "network.onnx")
    export(model.room, INPUTS | STATES, folder / "room.onnx")


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_corpus_arguments(parser, models.PRIOR)
    add_loop_arguments(parser, steps=20_000, rate=2.5e-3, decay=0.02)
    parser.add_argument("--batch", type=int, default=12)
    run = parser.parse_args(arguments)
    mixer, dry_count = Mixer(run, held_out=False), max(run.batch // 4, 1)

    def draw(rng: np.random.Generator, _: float) -> Batch:
        return Batch.of(
            [mixer.mixture(rng, CLIP_SAMPLES, for_rooms=n < dry_count) for n in range(run.batch)]
        )

    model = fit(
        PriorNetwork, draw, lambda model, batch, _: loss_terms(model, batch, dry_count), run
    )
    save_weights(model, run.checkpoint.with_suffix(".weights"))
    save_networks(model, run.bundle)


if __name__ == "__main__":
    main()
