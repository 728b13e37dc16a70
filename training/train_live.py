"""Train the causal prior, from the prior's weights, and write its bundle."""

import argparse
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from training.live_network import LiveNetwork
from training.loop import add_loop_arguments, export, fit, low_precision, save_weights
from training.mixtures import Mixer, Mixture, add_corpus_arguments
from training.prior_loss import Batch, Prediction, errors
from training.prior_network import Local, start_from_prior
from voxprior import models
from voxprior.dsp.stft import MODEL_HOP
from voxprior.prior.features import BINS, PHASE_BINS, Past
from voxprior.prior.heads import LAST_TWO

CLIP_SAMPLES = 65536
BRIDGED_FRAMES = 4  # bridging a longer pause takes foresight, and would make every end late
# A stream reports only the noise's level, so its small network is better spent on the speech.
EMPHASIS = {"noise": 0.3, "loudness": 1.8, "presence": 1.5}


def from_prior() -> LiveNetwork:
    model = LiveNetwork()
    start_from_prior(model, {0: 0, 2: 3, 4: 6})
    for block in model.blocks:
        block.out.weight.data *= 1 if isinstance(block, Local) else 0.3
    return model


def example(mixer: Mixer, rng: Generator) -> Mixture:
    """Without the digital silence that a stream skips. A few are all but muted for a while."""
    mixture = mixer.mixture(rng, CLIP_SAMPLES)
    if not mixture.noisy.reshape(-1, MODEL_HOP).any(axis=1).all():
        return example(mixer, rng)
    if rng.random() < 0.06:
        edge = rng.integers(CLIP_SAMPLES // 2)
        muted, gain = slice(edge) if rng.random() < 0.6 else slice(edge, None), rng.uniform(15, 65)
        for signal in mixture[:4]:
            signal[muted] *= 10 ** (-gain / 20)
    return mixture


class Lesson:
    """Half of the examples go on from the last batch's memories, as streams run for hours."""

    def __init__(self, batch: int, device: str) -> None:
        self._memories = [memory.to(device) for memory in LiveNetwork().blank(batch)]
        self._goes_on = (torch.arange(batch, device=device) % 2)[:, None]

    def __call__(self, model: LiveNetwork, batch: Batch, _: float) -> dict[str, Tensor]:
        memories = [memory * self._goes_on for memory in self._memories]
        with low_precision():
            outputs = model(batch.levels, batch.phases, *memories)
        for memory, later in zip(self._memories, outputs[5:], strict=True):
            memory.copy_(later.detach())
        terms = errors(Prediction.of(batch, *outputs[:5], lags=LAST_TWO), batch)
        return {name: EMPHASIS.get(name, 1) * term for name, term in terms.items()}


def save_network(model: LiveNetwork, folder: Path) -> None:
    """It takes one frame of any number of streams."""
    shapes = {"levels": (None, 1, 3, BINS), "phases": (None, 1, 4, PHASE_BINS)}
    for number, memory in enumerate(model.blank(1)):
        shapes[f"memory{number}"] = (len(memory), None, memory.shape[2])
    export(model, shapes, folder / "network.onnx")


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_corpus_arguments(parser, models.LIVE)
    add_loop_arguments(parser, steps=20_000, rate=2.5e-3, decay=0.02)
    parser.add_argument("--batch", type=int, default=10)
    run = parser.parse_args(arguments)
    mixer = Mixer(run, held_out=False, bridged=BRIDGED_FRAMES)

    def draw(rng: np.random.Generator, _: float) -> Batch:
        mixtures = [example(mixer, rng) for _ in range(run.batch)]
        return Batch.of(mixtures, lambda spectra: Past().describe(spectra))

    model = fit(from_prior, draw, Lesson(run.batch, run.device), run)
    save_weights(model, run.checkpoint.with_suffix(".weights"))
    save_network(model, run.bundle)


if __name__ == "__main__":
    main()
