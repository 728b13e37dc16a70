"""Train the voiceprint on a teacher's embeddings, and write its bundle.

The last stage and the calibration hear the shipped prior's speech.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from training import corpus
from training.loop import Draw, Loss, add_loop_arguments, fit, low_precision, save_weights
from training.meetings import Meetings
from training.mixtures import Mixer, add_corpus_arguments
from training.speaker_examples import Examples
from training.speaker_network import SpeakerNetwork
from training.talker_space import save_talker_space
from training.teacher import Teacher
from training.voiceprint_bundle import save_calibration, save_network
from voxprior import models

# Shares of the run. From the first, a label takes in another crop of the same voice, which the
# teacher cannot. From the second, crops are longer, and noisy ones pass through the prior.
TWINS_FROM, ENHANCED_FROM = 0.3, 0.8
TWIN_WEIGHT = 0.5


def lesson(examples: Examples, teacher: Teacher, batch_frames: int) -> tuple[Draw, Loss]:
    def draw(rng: Generator, done: float) -> tuple[Tensor, Tensor, Tensor]:
        frames, each = 128 if done < ENHANCED_FROM else 160, 1 if done < TWINS_FROM else 2
        drawn = [
            example
            for _ in range(batch_frames // frames // each)
            for example in examples.of_one_voice(rng, each, frames, done >= ENHANCED_FROM)
        ]
        crops, logs = map(np.stack, zip(*drawn, strict=True))
        return torch.from_numpy(logs), *teacher.label(crops)

    samples = [draw(np.random.default_rng(seed), 0)[1:] for seed in range(8)]
    labels, states = map(torch.cat, zip(*samples, strict=True))
    centre, sizes = labels.mean(dim=0), states.square().mean(dim=(0, 1)).sqrt()
    sizes = 2 * (sizes + 0.3 * sizes.mean())

    def loss(model: nn.Module, batch: tuple[Tensor, ...], done: float) -> dict[str, Tensor]:
        logs, wanted, wanted_states = batch
        with low_precision():
            embeddings, states = model(logs)
        wanted = wanted - centre
        if done >= TWINS_FROM:
            wanted = wanted + TWIN_WEIGHT * wanted[torch.arange(len(wanted)) ^ 1]
        terms = {"cosine": 1 - torch.cosine_similarity(embeddings.float(), wanted).mean()}
        if done < ENHANCED_FROM:
            # Five of our states from the fourth on span the time of one of the teacher's stretches.
            ours = states[:, 3 : 3 + 5 * wanted_states.shape[1]].unflatten(1, (-1, 5)).mean(dim=2)
            error = (ours - wanted_states / sizes).square().mean()
            terms["states"] = 6 * (1 - done / ENHANCED_FROM) * error
        return terms

    return draw, loss


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_corpus_arguments(parser, models.VOICEPRINT)
    add_loop_arguments(parser, steps=14800, rate=2.5e-3, decay=0.05)
    add = parser.add_argument
    add("--voices", type=Path, required=True, help="what `training.gather` made")
    add("--teacher", type=Path, required=True, help="an ONNX file")
    add("--batch-frames", type=int, default=16384)
    add("--noises", type=int, default=3000, help="how many to mix beforehand")
    add("--meetings", type=int, default=150, help="how many to simulate, for diarization")
    run = parser.parse_args(arguments)
    torch.set_num_threads(run.threads)
    clips = corpus.load([run.voices / "train"], run.cache)
    examples = Examples(clips, mixer := Mixer(run, held_out=False), run.noises)
    model = fit(SpeakerNetwork, *lesson(examples, Teacher(run.teacher), run.batch_frames), run)
    save_weights(model, run.checkpoint.with_suffix(".weights"))
    save_network(model, clips, run.bundle)
    meetings, seeds = Meetings(clips, mixer), map(np.random.default_rng, range(run.meetings))
    save_talker_space((meetings.draw(rng, 5, 90) for rng in seeds), run.bundle)
    held_out = corpus.load([run.voices / "held-out"], run.cache)
    error_rate = save_calibration(held_out, Mixer(run, held_out=True), run.bundle)
    print(f"Equal error rate across sessions, on held-out speakers: {error_rate:.2%}")


if __name__ == "__main__":
    main()
