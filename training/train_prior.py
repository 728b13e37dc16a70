"""Train the learned prior, and write its bundle."""

import argparse

import numpy as np
import torch

from training.loop import add_loop_arguments, export, fit, save_weights
from training.mixtures import Mixer, add_corpus_arguments
from training.prior_loss import Batch, loss_terms
from training.prior_network import PriorNetwork
from voxprior import models
from voxprior.prior.features import BINS, PHASE_BINS

CLIP_SAMPLES = 40960


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_corpus_arguments(parser, models.PRIOR)
    add_loop_arguments(parser, steps=14500, rate=2.5e-3, decay=0.03)
    parser.add_argument("--batch", type=int, default=10)
    run = parser.parse_args(arguments)
    mixer = Mixer(run, held_out=False)

    def draw(rng: np.random.Generator, _: float) -> Batch:
        return Batch.of([mixer.mixture(rng, CLIP_SAMPLES) for _ in range(run.batch)])

    model = fit(PriorNetwork, draw, lambda model, batch, _: loss_terms(model, batch), run)
    save_weights(model, run.checkpoint.with_suffix(".weights"))
    inputs = {"levels": torch.zeros(1, 8, 3, BINS), "phases": torch.zeros(1, 8, 4, PHASE_BINS)}
    export(model, inputs, 1, run.bundle / "network.onnx")


if __name__ == "__main__":
    main()
