"""Train the separator, from the prior's weights, and write its bundle."""

import argparse
from pathlib import Path

import torch

from training.loop import add_loop_arguments, export, fit, save_weights
from training.mixtures import Mixer, add_corpus_arguments
from training.separator import Batch, Overlap, Separator, loss_terms
from training.train_prior import CLIP_SAMPLES, INPUTS
from voxprior import models


def from_prior() -> Separator:
    model, prior = Separator(), torch.load(Path(__file__).with_name("prior.pt"))
    trunk = {name.removeprefix("trunk."): weight for name, weight in prior.items()}
    model.load_state_dict(trunk, strict=False)
    for added in model.blocks[-2:]:
        added.out.weight.data *= 0.1
    return model


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_corpus_arguments(parser, models.SEPARATOR)
    add_loop_arguments(parser, steps=20_000, rate=2e-3, decay=0.02)
    parser.add_argument("--batch", type=int, default=10)
    run = parser.parse_args(arguments)
    mixer = Mixer(run, held_out=False)
    model = fit(
        from_prior,
        lambda rng, _: Batch.draw(mixer, rng, run.batch, CLIP_SAMPLES),
        lambda model, batch, _: loss_terms(model, batch),
        run,
    )
    save_weights(model, run.checkpoint.with_suffix(".weights"))
    export(Overlap(model), INPUTS, run.bundle / "network.onnx")


if __name__ == "__main__":
    main()
