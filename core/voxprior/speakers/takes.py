"""Labelled speech as voiceprints to calibrate on: long and short, as it is and degraded."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from voxprior.audio import degrade
from voxprior.dsp.chunks import chunks
from voxprior.dsp.stft import HOP_SECONDS, MODEL_HOP, MODEL_RATE
from voxprior.enhancement.learned import learned
from voxprior.speakers.embedder import Embedder
from voxprior.speakers.voiceprints import Reader

SESSION_SECONDS = 32
TEST_SECONDS = (1.3, 2.5, 2.5, 5, 20)
ENROL_SECONDS = (6, 20)
Noise = Callable[[Generator, int], np.ndarray]  # of a given length


class Session(NamedTuple):
    speaker: str
    name: str  # sessions with the same name are one, and are never compared
    samples: np.ndarray  # mono, at 16 kHz
    group: str = ""  # only speakers of one group are compared, as others are too easy to tell


class Take(NamedTuple):
    speaker: str
    session: str
    group: str
    enrols: bool  # or else it is tested
    parts: list[np.ndarray]  # of its voiceprint


def takes(
    embedder: Embedder, sessions: Iterable[Session], noise: Noise = degrade.coloured_noise
) -> Iterator[Take]:
    reader, rng = Reader(embedder, embedder), np.random.default_rng(0)
    for speaker, name, samples, group in sessions:
        for copy in _copies(rng, samples[: SESSION_SECONDS * MODEL_RATE], noise):
            found = learned(next(chunks([copy[:, None]], MODEL_HOP, 1)).spectra()[0])
            ends = np.cumsum(np.divide(TEST_SECONDS, HOP_SECONDS)).astype(int)
            tests = [x for x in np.split(found.talking, ends)[:-1] if len(x) * HOP_SECONDS > 1.2]
            if tests:
                lengths = {min(int(s / HOP_SECONDS), len(found.talking)) for s in ENROL_SECONDS}
                tails = [found.talking[-length:] for length in sorted(lengths)]
                for number, each in enumerate(reader.read(found, both=True)(tests + tails)):
                    yield Take(speaker, name, group, number >= len(tests), reader.split(each))


def _copies(rng: Generator, samples: np.ndarray, noise: Noise) -> list[np.ndarray]:
    """As it is, by telephone, and in noise or a room."""
    if len(samples) < MODEL_RATE:
        return []
    samples = (samples / (np.abs(samples).max() or 1)).astype(np.float32)
    if rng.random() < 0.5:
        far, snr_db = degrade.in_room(samples, degrade.diffuse_room(rng)), rng.uniform(15, 35)
    else:
        far, snr_db = samples, rng.uniform(2, 15)
    far = degrade.in_noise(far, noise(rng, len(far)), snr_db)
    return [samples, degrade.telephone(rng, samples), far]
