"""Score the prior's weights on held-out speakers and noises."""

import argparse
from pathlib import Path

import numpy as np
import torch
from pesq import pesq
from pystoi import stoi

from benchmarks.metrics import si_sdr
from training.corpus import RATE
from training.mixtures import Mixer, Mixture, add_corpus_arguments
from training.prior_loss import Batch, predict
from training.prior_network import PriorNetwork
from training.train_prior import CLIP_SAMPLES
from voxprior import models
from voxprior.dsp import stft


def validation_set(mixer: Mixer, in_rooms: bool, count: int = 64) -> list[Mixture]:
    """Speech at 0 to 15 dB, or in rooms at 20 dB."""
    rng, mixtures = np.random.default_rng(0), []
    while len(mixtures) < count:
        (speech, dry), active, unusual = mixer.talker(rng, 2 * CLIP_SAMPLES, in_rooms, 0)
        if active.mean() > 0.5 and not unusual:
            snr_db = 20 if in_rooms else 5 * (len(mixtures) % 4)
            noise = mixer.noise(rng, len(speech)) * speech.std() * 10 ** (-snr_db / 20)
            mixtures.append(Mixture(speech + noise, speech, dry, noise, active))
    return mixtures


@torch.no_grad()
def validate(model: PriorNetwork, mixtures: list[Mixture], dereverb: bool) -> str:
    scores = []
    for mixture in mixtures:
        batch = Batch.of([mixture])
        found, dry = predict(model, batch, 1)
        speech, clean = (dry, mixture.dry) if dereverb else (found.speech, mixture.speech)
        heard = stft.synthesise(stft.fit_bins(speech[0].numpy(), stft.MODEL_BINS))
        clean = clean[: len(heard)]
        scores.append(
            [
                pesq(RATE, clean, heard),
                stoi(clean, heard, RATE),
                si_sdr(clean, heard),
                10 * (found.noise / batch.noise_psd)[..., 2:225].log10().abs().mean(),
                ((found.presence > 0) == batch.active).float().mean(),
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
    mixer = Mixer(run, held_out=True)
    for name, in_rooms in [("In noise", False), ("In rooms, with dereverb", True)]:
        print(f"{name}:", validate(model.eval(), validation_set(mixer, in_rooms), in_rooms))


if __name__ == "__main__":
    main()
