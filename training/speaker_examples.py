"""Examples for the speaker models: speech in random rooms and noises, and the same enhanced."""

import argparse
import zlib
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator

from training import corpus
from training.corpus import RATE, Clip
from training.mixtures import Mixer, narrow_band
from training.synthetic_noise import random_curve
from voxprior.dsp.mel import mel_filters
from voxprior.dsp.stft import MODEL_BINS
from voxprior.prior.analysis import Analysis
from voxprior.speakers.features import BANDS, log_mels, speech_powers

WARPS = (0.89, 1.0, 1.12)  # of frequency; each makes another speaker
LENGTH = 4 * RATE
MIN_FRAMES = 64
TOP_BIN = 243  # 7.6 kHz. Codecs and resamplers empty the bins above it.


def split_speakers(run: argparse.Namespace) -> tuple[list[list[Clip]], list[list[Clip]]]:
    """Speakers to train on, and speakers to calibrate on: half of those with several sessions."""
    sessions = defaultdict(list)
    for clip in corpus.load(run.speech, run.cache):
        sessions[clip.speaker].append(clip)
    several = [name for name, clips in sessions.items() if len(clips) > 1]
    chosen = sorted(several, key=lambda name: zlib.crc32(name.encode()))[::2]
    kept_out = {name: sessions.pop(name) for name in chosen}
    for clip in corpus.load(run.extra_speech, run.cache):
        if clip.speaker not in kept_out:
            sessions[clip.speaker].append(clip)
    training, calibration = (
        [clips for name, clips in part.items() if name not in run.unlabelled]
        for part in (sessions, kept_out)
    )
    return training, calibration


class Examples:
    """A round is all the speech, degraded once. It passes through the enhancer, which costs more
    than a training step, so each round is kept beside the checkpoint."""

    def __init__(self, run: argparse.Namespace) -> None:
        self.magnitudes: list[np.ndarray] = []  # (speech frames, 2, bins) each
        speakers = []
        for number in range(run.rounds):
            data = run.checkpoint.with_suffix(f".round{number}.f16")
            if not (index := data.with_suffix(".npy")).exists():
                _write_round(_degraded(run, number), data, index)
            owners, lengths = np.load(index).T
            frames = np.asarray(np.memmap(data, "f2", "c")).reshape(-1, 2, MODEL_BINS)
            self.magnitudes += np.split(frames, np.cumsum(lengths)[:-1])
            speakers.append(owners)
        self.speakers = np.concatenate(speakers)
        # Somebody with four times the speech comes up twice as often.
        self._ends = np.cumsum(np.bincount(self.speakers)[self.speakers] ** -0.5)
        self.classes = (self.speakers.max() + 1) * len(WARPS)

    def logs(self, index: int) -> np.ndarray:
        """One whole example, as the shipped models would hear it."""
        return log_mels(_powers(self.magnitudes[index]))

    def pair(self, rng: Generator, frames: int) -> tuple[list[np.ndarray], int]:
        """The logs of two stretches of one speaker at one warp, and that class."""
        speaker = self.speakers[np.searchsorted(self._ends, rng.random() * self._ends[-1])]
        kind, own = rng.integers(len(WARPS)), np.flatnonzero(self.speakers == speaker)
        chosen = np.resize(rng.permutation(own), 2)
        logs = [_stretch(rng, self.magnitudes[index], frames, WARPS[kind]) for index in chosen]
        return logs, speaker * len(WARPS) + kind


def _stretch(rng: Generator, magnitudes: np.ndarray, frames: int, warp: float) -> np.ndarray:
    """Through a random microphone, and with a few bands hidden."""
    start = rng.integers(max(1, len(magnitudes) - frames))
    piece = magnitudes.take(range(start, start + frames), axis=0, mode="wrap")
    microphone = random_curve(rng, BANDS, rng.uniform(0, 4), rng.integers(3, 14)) ** 2
    filters = _warped_filters(round(warp * rng.normal(1, 0.01), 3)) * microphone
    logs = log_mels(_powers(piece), filters)
    band = rng.integers(2 * BANDS)
    logs[:, :, band : band + rng.integers(8)] = logs.mean()
    return logs


def _powers(magnitudes: np.ndarray) -> np.ndarray:
    """PyTorch widens half floats many times faster than NumPy."""
    return torch.from_numpy(magnitudes).float().square().numpy().transpose(1, 0, 2)


@cache
def _warped_filters(warp: float) -> np.ndarray:
    """Mel filters that hear every frequency as `warp` times itself. The top is mirrored."""
    bins = np.arange(MODEL_BINS, dtype=np.float32)
    sources = TOP_BIN - np.abs(TOP_BIN - bins / np.float32(warp))
    return np.maximum(0, 1 - np.abs(bins[:, None] - sources)) @ mel_filters(BANDS)


def _write_round(examples: Iterator[tuple[int, np.ndarray]], data: Path, index: Path) -> None:
    data.parent.mkdir(parents=True, exist_ok=True)
    entries = []
    with data.open("wb") as file:
        for speaker, powers in examples:
            file.write(np.sqrt(powers / powers.mean()).transpose(1, 0, 2).astype("f2").tobytes())
            entries.append((speaker, powers.shape[1]))
    np.save(index, entries)


def _degraded(run: argparse.Namespace, number: int) -> Iterator[tuple[int, np.ndarray]]:
    mixer, rng = Mixer(run, held_out=False), np.random.default_rng([run.seed, number])
    for speaker, clips in enumerate(split_speakers(run)[0]):
        for clip in clips:
            count = max(1, round(len(clip.samples) / LENGTH))
            turned = np.roll(clip.samples, rng.integers(len(clip.samples))).astype(np.float32)
            for source in np.resize(turned, (count, LENGTH)):
                analysis = Analysis(_degrade(rng, mixer, source))
                if len(analysis.speech_frames) >= MIN_FRAMES:
                    yield speaker, speech_powers(analysis)


def _degrade(rng: Generator, mixer: Mixer, source: np.ndarray) -> np.ndarray:
    speech = mixer.colour(rng, source, LENGTH, spread_db=1, room_chance=0.35)
    if rng.random() < 0.65:
        speech += mixer.noise(rng, LENGTH) * speech.std() * 10 ** (-rng.uniform(1, 20) / 20)
    return narrow_band(rng, speech) if rng.random() < 0.06 else speech
