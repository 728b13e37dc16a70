"""Noisy speech made on the fly: random speed, room, microphone, noise, level, band and codec."""

import argparse
import re
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy.fft
from numpy.random import Generator

from training import corpus, synthetic_noise
from training.banks import Bank, by_share
from training.corpus import RATE, Clip
from training.rooms import Rooms
from training.synthetic_noise import random_curve
from training.talkers import BRIDGED_FRAMES, Talkers
from voxprior.audio import degrade
from voxprior.dsp.stft import MODEL_BINS, MODEL_HOP, fit_bins
from voxprior.models import Bundle

SYNTHETIC_SECONDS = 8
SPEEDS = (0.875, 0.9375, 1.0, 1.0, 1.0, 1.0546875, 1.125)  # each keeps the FFT's length smooth
# Collections of noise hold people too, and a near voice is never noise.
HUMAN, CRIES = re.compile("baby|sneez|snor|zombie|fatigue"), re.compile("baby")
CODECS = {"libmp3lame": (16000, 48000), "aac": (16000, 40000), "libopus": (9000, 24000)}


class Voiced(NamedTuple):
    signals: np.ndarray  # (2, samples): as the microphone hears it, and without the room
    active: np.ndarray  # per frame: is anybody talking?
    unusual: bool


class Mixture(NamedTuple):
    noisy: np.ndarray
    speech: np.ndarray
    dry: np.ndarray
    noise: np.ndarray
    active: np.ndarray
    bins: int = MODEL_BINS  # fewer stands for a lower sample rate


def add_corpus_arguments(parser: argparse.ArgumentParser, bundle: Bundle) -> None:
    add = partial(parser.add_argument, type=Path, nargs="+", metavar="DIR")
    add("--speech", required=True, help="in one subfolder per speaker")
    add("--noise", required=True)
    add("--music", default=[], help="without singing")
    add("--rooms", default=[], help="room impulse responses")
    parser.add_argument("--cache", type=Path, default=Path("runs/cache"), help="for decoded audio")
    parser.add_argument("--bundle", type=Path, default=bundle.folder, help="is written")


class Mixer:
    """Draws mixtures from the training part of a corpus, or from its held-out part."""

    def __init__(
        self, folders: argparse.Namespace, *, held_out: bool, bridged: int = BRIDGED_FRAMES
    ) -> None:
        def part(paths: list[Path]) -> list[Clip]:
            return corpus.files_part(corpus.load(paths, folders.cache), held_out=held_out)

        speech = corpus.speakers_part(corpus.load(folders.speech, folders.cache), held_out=held_out)
        sounds, rng = part(folders.noise), np.random.default_rng(int(held_out))
        speech += [Clip("cry", clip.samples) for clip in sounds if CRIES.search(clip.name)]
        self.talkers, self.bridged = Talkers(speech), bridged
        self.rooms = Rooms(rng, [clip.samples for clip in part(folders.rooms)])
        noise = [clip.samples for clip in sounds if not HUMAN.search(clip.name)]
        music = [clip.samples for clip in part(folders.music)]
        if not noise:
            raise SystemExit("Too little noise: a twelfth of the files is held out.")

        self._noises = [(0.45, Bank(noise))] + ([(0.05, Bank(music))] if music else [])
        raised = Bank(
            [self.talkers.raised(rng, 4 * RATE).samples for _ in range(min(len(noise), 400))]
        )
        for share, make in [
            (0.1, self._babble),
            (0.1, self._crowd),
            (0.08, partial(_cheering, raised)),
            (0.08, synthetic_noise.clatter),
            (0.06, synthetic_noise.strings),
            (0.05, synthetic_noise.coloured),
            (0.02, synthetic_noise.hum),
            (0.02, synthetic_noise.instrument),
            (0.01, synthetic_noise.siren),
        ]:
            count = max(1, round(12 * share * min(len(noise), 250)))
            clips = [make(rng, SYNTHETIC_SECONDS * RATE).astype("f4") for _ in range(count)]
            self._noises.append((share, Bank(clips)))

    def mixture(self, rng: Generator, length: int, *, for_rooms: bool = False) -> Mixture:
        """A training example. A few have no noise, no speech, or a narrow band."""
        voiced, active, unusual = self.scene(rng, length, 0.85 if for_rooms else 0.08)
        if rng.random() < (0.3 if unusual else 0.1):
            snr_db = rng.uniform(18, 65)
        elif for_rooms and rng.random() < 0.7:
            snr_db = rng.uniform(10, 30)
        else:
            snr_db = rng.uniform(3, 22) if unusual else rng.uniform(-4, 18)
        noise = self.noise(rng, length) * max(voiced[0].std(), 0.1) * 10 ** (-snr_db / 20)
        if rng.random() < 0.08:
            voiced, active = 0 * voiced, 0 * active
        parts = np.vstack([voiced, noise], dtype="f4")
        if rng.random() < 0.08:  # a level jump: of the talker, of the noise, or of the recorder
            whose = [slice(2), slice(2, 3), slice(3)][rng.integers(3)]
            parts[whose, rng.integers(length) :] *= 10 ** (rng.uniform(-15, 15) / 20)
        if rng.random() < 0.03:
            peaks = np.abs(parts[0] + parts[2])
            limit = peaks.max() * rng.uniform(0.3, 0.9) + 1e-12
            parts *= limit / np.maximum(peaks, limit)
        signals = transmitted(rng, parts, heard=[0, 2])
        if rng.random() < 0.03:  # digital silence at one end
            cut = rng.integers(length // 2) // MODEL_HOP
            signals[:, : cut * MODEL_HOP], active[:cut] = 0, 0
            if rng.random() < 0.5:
                signals, active = np.roll(signals, -cut * MODEL_HOP, axis=1), np.roll(active, -cut)
        return Mixture(*signals, active, rng.choice([MODEL_BINS, 129, 177], p=[0.93, 0.06, 0.01]))

    def scene(self, rng: Generator, length: int, room_chance: float) -> Voiced:
        """One talker; or two, who take turns or overlap, and of whom one may be much weaker."""
        in_room = rng.random() < room_chance
        if rng.random() < 0.88:
            return self.talker(rng, length, in_room, pause_chance=0.15)
        first, second = (self.talker(rng, length, in_room, pause_chance=0.8) for _ in range(2))
        signals = first.signals + second.signals * 10 ** (-rng.uniform(0, 18) / 20)
        return Voiced(signals, np.maximum(first.active, second.active), unusual=True)

    def talker(self, rng: Generator, length: int, in_room: bool, pause_chance: float) -> Voiced:
        talk = self.talkers.any(rng, round(length * rng.choice(SPEEDS)))
        if rng.random() < pause_chance:  # read speech has too few long pauses
            places = np.arange(len(talk.samples), dtype="f4")
            edge = np.clip((places - rng.choice(places)) / 400, 0, 1)
            talk = talk._replace(samples=talk.samples * (edge if rng.random() < 0.5 else 1 - edge))
        spectrum = _coloured(rng, talk.samples, length, spread_db=3)
        if in_room:
            signals = scipy.fft.irfft(spectrum * self.rooms.draw(rng, length), length)
        else:
            signals = np.tile(scipy.fft.irfft(spectrum, length), (2, 1))
        return Voiced(signals, talk.activity(length // MODEL_HOP + 1, self.bridged), talk.unusual)

    def noise(self, rng: Generator, length: int) -> np.ndarray:
        """One to three layers of noise, at unit RMS."""
        total = np.zeros(length, np.float32)
        for layer in range(rng.choice([1, 1, 2, 2, 3])):
            stretched = round(length * rng.choice([0.75, *SPEEDS, 1.25]))
            spectrum = _coloured(rng, by_share(rng, self._noises).draw(rng, stretched), length, 5)
            if rng.random() < 0.35:
                spectrum *= self.rooms.draw(rng, length)[0]
            sound = scipy.fft.irfft(spectrum, length)
            total += sound / (sound.std() + 1e-9) * 10 ** (-rng.uniform(0, 15) * bool(layer) / 20)
        return total / (total.std() + 1e-9)

    def _babble(self, rng: Generator, length: int, fewest: int = 5, most: int = 24) -> np.ndarray:
        """Enough talkers that none of them is the foreground."""
        talks = [self.talkers.spoken(rng, length) for _ in range(rng.integers(fewest, most))]
        return np.sum([talk.samples * np.float32(rng.uniform(0.5, 1)) for talk in talks], axis=0)

    def _crowd(self, rng: Generator, length: int) -> np.ndarray:
        """Tables of talkers, so far off that only their echo arrives."""
        tables = [self._babble(rng, length, 2, 7) for _ in range(rng.integers(2, 6))]
        echoes = [degrade.in_room(table, degrade.diffuse_room(rng)[1:]) for table in tables]
        return np.sum([echo / (echo.std() + 1e-9) * rng.uniform(0.6, 1) for echo in echoes], axis=0)


def _cheering(raised: Bank, rng: Generator, length: int) -> np.ndarray:
    """Many people who shout, laugh or sing at a distance, and may clap."""
    gains = rng.lognormal(0, 0.5, rng.choice([5, 7, 10, 16, 40]))
    voices = np.sum([gain * raised.draw(rng, length) for gain in gains], axis=0)
    echo = degrade.in_room(voices, degrade.diffuse_room(rng)[rng.integers(2) :])
    claps = (rng.random(length) < rng.uniform(20, 400) / RATE) * rng.lognormal(0, 0.6, length)
    clap = degrade.coloured_noise(rng, 400) * np.exp(-np.arange(400) / rng.uniform(20, 90))
    applause = degrade.in_room(claps, clap)
    swell = random_curve(rng, length, rng.uniform(0, 5))
    return degrade.in_noise(echo, applause, rng.uniform(-3, 35)) * swell


def _coloured(rng: Generator, source: np.ndarray, length: int, spread_db: float) -> np.ndarray:
    """The spectrum of `source`, stretched to `length` and heard by a random microphone."""
    bins = length // 2 + 1
    curve = random_curve(rng, 1024, spread_db * rng.uniform(0, 1.5))
    gains = curve[(np.sqrt(np.linspace(0, 1, bins, dtype="f4")) * 1023).astype(int)]
    return fit_bins(scipy.fft.rfft(source), bins) * gains


def transmitted(rng: Generator, parts: np.ndarray, heard: list[int]) -> np.ndarray:
    """The sum of the `heard` parts, and then the parts: as they are, by telephone, or coded."""
    length, case = parts.shape[1], rng.random()
    if case < 0.08:
        low, high = [(0, 4000), (300, 3400), (300, 3400), (0, 5500), (50, 7000)][rng.integers(5)]
        hertz = scipy.fft.rfftfreq(length, 1 / RATE)
        passed = np.clip((high - hertz) / 200, 0, 1) * np.clip(hertz / (low + 1e-9), 0, 1) ** 3
        parts = scipy.fft.irfft(scipy.fft.rfft(parts) * passed.astype("f4"), length)
    noisy = parts[heard].sum(axis=0)
    peak = 2 * np.abs(noisy).max() + 1e-12
    if case < 0.06 and high <= 4000:
        narrow = degrade.coded(noisy[::2] / peak, RATE // 2, rng.choice(["ULAW", "GSM610"]))
        noisy = 2 * peak * scipy.fft.irfft(scipy.fft.rfft(narrow), length)
    elif case > 0.93:
        codec = rng.choice(list(CODECS))
        noisy = peak * degrade.compressed(
            noisy / peak, RATE, codec, int(rng.uniform(*CODECS[codec]))
        )
    return np.vstack([noisy, parts], dtype="f4")
