"""Score the prior's weights on held-out speakers and noises."""

import argparse
from pathlib import Path

import numpy as np
import torch
from pesq import pesq
from pystoi import stoi
from torch import nn

from benchmarks.metrics import si_sdr
from training.corpus import RATE
from training.mixtures import Mixer, Mixture, add_corpus_arguments
from training.prior_loss import Batch, predict
from training.prior_network import PriorNetwork
from training.train_prior import CLIP_SAMPLES
from voxprior import models
from voxprior.dsp import stft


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_corpus_arguments(parser, models.PRIOR)
    parser.add_argument("--weights", type=Path, default=Path(__file__).with_name("prior.pt"))
    run, model = parser.parse_args(), PriorNetwork()
    model.load_state_dict(torch.load(run.weights))
    print(validate(model.eval(), validation_set(Mixer(run, held_out=True))))


if __name__ == "__main__":
    main()
