"""Examples for the speaker models: every speaker at several speeds, in noise, then enhanced."""

import argparse
import zlib
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from training import corpus
from training.corpus import RATE, Clip
from training.mixtures import Bank, Mixer, narrow_band
from voxprior.prior.analysis import Analysis
from voxprior.speakers.features import log_mels

SPEEDS = (0.9, 1.0, 1.1)  # each speed of a speaker counts as another speaker
LENGTH = 4 * RATE
MIN_FRAMES = 80


class Examples(NamedTuple):
    logs: list[np.ndarray]  # (2, speech frames, bands) each
    labels: np.ndarray


def split_speakers(run: argparse.Namespace) -> tuple[list[list[Clip]], list[list[Clip]]]:
    """Speakers to train on, and speakers to calibrate on: half of those with several sessions."""
    sessions = defaultdict(list)
    for clip in corpus.load(run.speech, run.cache):
        sessions[clip.speaker].append(clip)
    several = [name for name, clips in sessions.items() if len(clips) > 1]
    kept_out = sorted(several, key=lambda name: zlib.crc32(name.encode()))[::2]
    labelled = {name: clips for name, clips in sessions.items() if name not in run.unlabelled}
    training = [clips for name, clips in labelled.items() if name not in kept_out]
    return training, [labelled[name] for name in kept_out if name in labelled]


def load_examples(run: argparse.Namespace, path: Path) -> Examples:
    """Made once, since each passes through the enhancer, and then read from `path`."""
    if not path.exists():
        mixer, rng = Mixer(run, held_out=False), np.random.default_rng(run.seed)
        logs, labels = [], []
        for speaker, clips in enumerate(split_speakers(run)[0]):
            bank = Bank([clip.samples for clip in clips])
            count = round(run.examples * (sum(map(len, bank.clips)) / RATE / 30) ** 0.4)
            for index, speed in list(enumerate(SPEEDS)) * count:
                analysis = Analysis(_degrade(rng, mixer, bank.draw(rng, round(LENGTH * speed))))
                if len(analysis.speech_frames) >= MIN_FRAMES:
                    logs.append(log_mels(analysis).astype(np.float16))
                    labels.append(speaker * len(SPEEDS) + index)
        ends = np.cumsum([example.shape[1] for example in logs])
        np.savez(path, logs=np.concatenate(logs, axis=1), ends=ends, labels=labels)
    with np.load(path) as saved:
        return Examples(np.split(saved["logs"], saved["ends"][:-1], axis=1), saved["labels"])


def _degrade(rng: np.random.Generator, mixer: Mixer, source: np.ndarray) -> np.ndarray:
    speech = mixer.colour(rng, source, LENGTH, spread_db=2, room_chance=0.25)
    if rng.random() < 0.7:
        speech += mixer.noise(rng, LENGTH) * speech.std() * 10 ** (-rng.uniform(1, 18) / 20)
    return narrow_band(rng, speech) if rng.random() < 0.06 else speech
