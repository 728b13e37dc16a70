"""Train the learned prior, score it on held-out speakers and noises, and export it to ONNX."""

import argparse
from pathlib import Path

import numpy as np
import torch
from pesq import pesq
from pystoi import stoi
from torch import nn

from benchmarks.metrics import si_sdr
from training.corpus import RATE
from training.loop import add_loop_arguments, export, fit
from training.mixtures import Mixer, Mixture, add_corpus_arguments
from training.prior_loss import Batch, loss_terms, predict
from training.prior_network import PriorNetwork
from voxprior import models
from voxprior.dsp import stft
from voxprior.prior.features import BINS, PHASE_BINS

CLIP_SAMPLES = 40960
WEIGHTS = Path(__file__).with_name("prior.pt")  # the shipped network, for `--start-from`


def validation_set(mixer: Mixer, count: int = 80) -> list[Mixture]:
    rng, mixtures = np.random.default_rng(0), []
    while len(mixtures) < count:
        speech, active = mixer.talker(rng, 2 * CLIP_SAMPLES)
        if active.mean() > 0.5:
            level = speech.std() * 10 ** (-5 * (len(mixtures) % 4) / 20)
            mixtures.append(Mixture(speech, level * mixer.noise(rng, len(speech)), active))
    return mixtures


@torch.no_grad()
def validate(model: nn.Module, mixtures: list[Mixture]) -> str:
    scores = []
    for mixture in mixtures:
        batch = Batch.of([mixture])
        speech, _, noise, presence = predict(model, batch)
        heard = stft.synthesise(stft.fit_bins(speech[0].numpy(), stft.MODEL_BINS))
        clean = mixture.speech[: len(heard)]
        scores.append(
            [
                pesq(RATE, clean, heard),
                stoi(clean, heard, RATE),
                si_sdr(clean, heard),
                10 * (noise / batch.noise_psd)[..., 2:225].log10().abs().mean(),
                ((presence > 0) == batch.active).float().mean(),
            ]
        )
    return "PESQ {:.3f}  STOI {:.4f}  SI-SDR {:.2f}  noise error {:.2f}  presence {:.3f}".format(
        *np.mean(scores, axis=0)
    )


def export_prior(model: nn.Module) -> None:
    inputs = {"levels": torch.zeros(1, 8, 3, BINS), "phases": torch.zeros(1, 8, 4, PHASE_BINS)}
    export(model, inputs, 1, models.FOLDER / "prior.onnx")
    torch.save({name: value.half() for name, value in model.state_dict().items()}, WEIGHTS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_corpus_arguments(parser)
    add_loop_arguments(parser, steps=14500, rate=2.5e-3, decay=0.03)
    parser.add_argument("--batch", type=int, default=10)
    run = parser.parse_args()
    mixer = Mixer(run, held_out=False)

    def loss(model: nn.Module, rng: np.random.Generator, _: float) -> dict[str, torch.Tensor]:
        batch = Batch.of([mixer.mixture(rng, CLIP_SAMPLES) for _ in range(run.batch)])
        return loss_terms(model, batch)

    model = fit(PriorNetwork, loss, run)
    export_prior(model)
    print(validate(model, validation_set(Mixer(run, held_out=True))))


if __name__ == "__main__":
    main()
