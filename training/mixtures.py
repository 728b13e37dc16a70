"""Noisy speech made on the fly: random speed, room, microphone, noise, level and bandwidth."""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import scipy.fft
from numpy.random import Generator
from scipy.ndimage import binary_closing

from training import corpus, synthetic_noise
from training.corpus import RATE, Clip
from training.synthetic_noise import random_curve
from voxprior.dsp.stft import MODEL_BINS, MODEL_HOP, split_frames
from voxprior.models import Bundle

SYNTHETIC_SECONDS = 8
SPEEDS = (0.875, 0.9375, 1.0, 1.0, 1.0, 1.0546875, 1.125)  # each keeps the FFT's length smooth


@dataclass(frozen=True)
class Talk:
    """A clip of speech with its levels."""

    clip: Clip
    level: float  # the RMS of its loud frames
    range_db: float  # from its pauses up to its loud frames

    @classmethod
    def measure(cls, clip: Clip) -> "Talk":
        rms = split_frames(clip.samples[: 60 * RATE], MODEL_HOP).std(axis=1) + 1e-6
        quiet, loud = np.percentile(rms, [4, 90])
        return cls(clip, float(loud), float(20 * np.log10(loud / quiet)))


@dataclass(frozen=True)
class Mixture:
    speech: np.ndarray
    noise: np.ndarray
    active: np.ndarray  # per frame: is anybody talking?
    bins: int = MODEL_BINS  # fewer stands for a lower sample rate


class Bank:
    """Clips to draw from. Long ones come up more often, though less than in proportion."""

    def __init__(self, clips: Sequence[np.ndarray], power: float = 0.75) -> None:
        self.clips = clips
        self.ends = np.cumsum([len(clip) ** power for clip in clips])

    def pick(self, rng: Generator) -> int:
        return int(np.searchsorted(self.ends, rng.random() * self.ends[-1]))

    def draw(self, rng: Generator, length: int) -> np.ndarray:
        return excerpt(rng, self.clips[self.pick(rng)], length)


def excerpt(rng: Generator, clip: np.ndarray, length: int) -> np.ndarray:
    """A random stretch. A clip that is too short repeats, half the time with pauses."""
    if len(clip) <= length:
        looped = np.pad(clip, (0, rng.integers(RATE) * rng.integers(2)))
        clip = np.resize(looped, length + len(looped))
    start = rng.integers(len(clip) - length)
    return clip[start : start + length].astype(np.float32)


def add_corpus_arguments(parser: argparse.ArgumentParser, bundle: Bundle) -> None:
    add = partial(parser.add_argument, type=Path, nargs="+", metavar="DIR")
    add("--speech", required=True, help="clean speech, in one subfolder per speaker")
    add("--noise", required=True)
    add("--music", default=[])
    add("--rooms", default=[], help="room impulse responses")
    parser.add_argument("--cache", type=Path, default=Path("runs/cache"), help="for decoded audio")
    parser.add_argument("--bundle", type=Path, default=bundle.folder, help="is written")


class Mixer:
    """Draws mixtures from the training part of a corpus, or from its held-out part."""

    def __init__(self, folders: argparse.Namespace, *, held_out: bool) -> None:
        def part(paths: list[Path]) -> list[np.ndarray]:
            clips = corpus.files_part(corpus.load(paths, folders.cache), held_out=held_out)
            return [clip.samples for clip in clips]

        speech = corpus.speakers_part(corpus.load(folders.speech, folders.cache), held_out=held_out)
        noise, music, self.rooms = part(folders.noise), part(folders.music), part(folders.rooms)
        # A target with noise of its own would teach the network to leave noise in.
        self.talks = [talk for talk in map(Talk.measure, speech) if talk.range_db > 30]
        if not self.talks or not noise:
            raise SystemExit("Too little audio: a twelfth of the speakers and noises is held out.")
        self.speech = Bank([talk.clip.samples for talk in self.talks], power=1)

        rng = np.random.default_rng(int(held_out))
        count = min(len(noise), 200)
        babble = partial(synthetic_noise.babble, talker=partial(self.speech.draw, rng))
        self.noises = [(0.5, Bank(noise))] + ([(0.06, Bank(music))] if music else [])
        for share, make in [
            (0.19, babble),
            (0.09, synthetic_noise.clatter),
            (0.07, synthetic_noise.strings),
            (0.07, synthetic_noise.coloured),
            (0.02, synthetic_noise.hum),
        ]:
            clips = [
                make(rng, SYNTHETIC_SECONDS * RATE) for _ in range(max(1, round(8 * share * count)))
            ]
            self.noises.append((share, Bank([clip.astype("f4") for clip in clips])))

    def mixture(self, rng: Generator, length: int) -> Mixture:
        """A training example. A few have no noise, no speech, or a narrow band."""
        speech, active = self.talker(rng, length)
        noise = self.noise(rng, length)
        case = rng.random()
        snr_db = rng.uniform(-4, 18) if case < 0.88 else rng.uniform(18, 70)
        noise *= max(speech.std(), 0.1) * 10 ** (-snr_db / 20)
        if case < 0.03:
            speech, active = 0 * speech, 0 * active
        pair = np.stack([speech, noise])
        if rng.random() < 0.08:  # a level jump: of the talker, of the noise, or of the recorder
            pair[[slice(0, 1), slice(1, 2), slice(2)][rng.integers(3)], rng.integers(length) :] *= (
                10 ** (rng.uniform(-15, 15) / 20)
            )
        if rng.random() < 0.08:
            pair = narrow_band(rng, pair)
        if rng.random() < 0.02:
            limit = np.abs(pair.sum(axis=0)).max() * rng.uniform(0.3, 0.9)
            pair *= limit / np.maximum(np.abs(pair.sum(axis=0)), limit)
        if rng.random() < 0.03:  # digital silence at one end
            cut = rng.integers(length // 2) // MODEL_HOP
            pair[:, : cut * MODEL_HOP], active[:cut] = 0, 0
            if rng.random() < 0.5:
                pair, active = np.roll(pair, -cut * MODEL_HOP, axis=1), np.roll(active, -cut)
        bins = rng.choice([MODEL_BINS, 129, 177], p=[0.92, 0.07, 0.01])
        return Mixture(pair[0], pair[1], active, bins)

    def talker(self, rng: Generator, length: int) -> tuple[np.ndarray, np.ndarray]:
        talk = self.talks[self.speech.pick(rng)]
        dry = excerpt(rng, talk.clip.samples, round(length * rng.choice(SPEEDS))) / talk.level
        if rng.random() < 0.15:  # read speech has too few long pauses
            edge = np.clip((np.arange(len(dry)) - rng.integers(len(dry))) / 400, 0, 1)
            dry *= edge if rng.random() < 0.5 else 1 - edge
        loud = split_frames(dry, MODEL_HOP).std(axis=1) > 10 ** (-min(30, talk.range_db - 9) / 20)
        talking = binary_closing(np.pad(loud, 12), np.ones(12))[12:-12]
        active = talking[np.linspace(0, len(loud) - 1, length // MODEL_HOP + 1).round().astype(int)]
        return self.colour(rng, dry, length, spread_db=3, room_chance=0.2), active.astype("f4")

    def noise(self, rng: Generator, length: int) -> np.ndarray:
        """One to three layers of noise, at unit RMS."""
        shares = np.array([share for share, _ in self.noises])
        total = np.zeros(length, np.float32)
        for layer in range(rng.choice([1, 1, 2, 2, 3])):
            bank = self.noises[rng.choice(len(shares), p=shares / shares.sum())][1]
            source = bank.draw(rng, round(length * rng.choice([0.75, *SPEEDS, 1.25])))
            sound = self.colour(rng, source, length, spread_db=5, room_chance=0.4)
            total += sound / (sound.std() + 1e-9) * 10 ** (-rng.uniform(0, 15) * bool(layer) / 20)
        return total / (total.std() + 1e-9)

    def colour(
        self, rng: Generator, source: np.ndarray, length: int, spread_db: float, room_chance: float
    ) -> np.ndarray:
        """Stretch `source` to `length` and play it through a random room and microphone."""
        bins = length // 2 + 1
        spectrum = np.zeros(bins, np.complex64)
        kept = scipy.fft.rfft(source)[:bins]
        spectrum[: len(kept)] = kept
        curve = random_curve(rng, 1024, spread_db * rng.uniform(0, 1.5))
        spectrum *= curve[(np.sqrt(np.linspace(0, 1, bins, dtype="f4")) * 1023).astype(int)]
        if self.rooms and rng.random() < room_chance:
            response = self.rooms[rng.integers(len(self.rooms))].astype("f4")
            response = response[np.abs(response).argmax() :][: length // 2]
            response[40:] *= rng.uniform(0.1, 1)
            spectrum *= scipy.fft.rfft(response / np.linalg.norm(response), length)
        return scipy.fft.irfft(spectrum, length)


def narrow_band(rng: Generator, signals: np.ndarray) -> np.ndarray:
    """Band-limit (..., samples) as telephones, low sample rates and low bit rates do."""
    low, high = [(0, 4000), (0, 4000), (300, 3400), (0, 5500), (50, 7000)][rng.integers(5)]
    hertz = scipy.fft.rfftfreq(signals.shape[-1], 1 / RATE)
    passed = np.clip((high - hertz) / 200, 0, 1) * np.clip(hertz / (low + 1e-9), 0, 1) ** 3
    return scipy.fft.irfft(scipy.fft.rfft(signals) * passed.astype("f4"), signals.shape[-1])
