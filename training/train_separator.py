"""Train the separator, from the prior's weights, and write its bundle."""

import argparse
from pathlib import Path

from training.loop import add_loop_arguments, export, fit, save_weights
from training.mixtures import Mixer, add_corpus_arguments
from training.prior_network import start_from_prior
from training.separator import Batch, Separator, loss_terms
from training.train_prior import CLIP_SAMPLES, INPUTS, STATES
from voxprior import models


def from_prior() -> Separator:
    model = Separator()
    start_from_prior(model.overlap, {block: block for block in range(5)})
    for added in [*model.overlap.blocks[5:], *model.voices.blocks]:
        added.out.weight.data *= 0.1
    return model


def save_networks(model: Separator, folder: Path) -> None:
    export(model.overlap, INPUTS, folder / "network.onnx")
    export(model.voices, INPUTS | STATES, folder / "voices.onnx")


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
    save_networks(model, run.bundle)


if __name__ == "__main__":
    main()
