"""CPU seconds on one thread per second of audio, on a minute at 16 kHz, beside the peers."""

import io
import time
from functools import partial

import numpy as np
import soxr

import voxprior
from benchmarks import peers
from benchmarks.corpus import RATE, Corpus
from benchmarks.harness import encoded
from benchmarks.jobs import JOBS, timed
from benchmarks.speakers import enrolled
from benchmarks.tables import Table

SECONDS = 60


def library(corpus: Corpus) -> None:
    samples, voices = corpus.noisy_speech(SECONDS), enrolled(corpus)
    works = {
        "DeepFilterNet3": partial(peers.DeepFilterNet3(), samples),
        "RNNoise": partial(peers.rnnoise, samples),
    }
    works |= {str(job): partial(job.in_library, samples, RATE, voices) for job in JOBS}
    one_person = np.resize(next(iter(corpus.enrolments.values())), len(samples))
    works["enrol"] = partial(JOBS[-1].in_library, one_person, RATE, voices)
    # The best of several rounds, so that a slow moment of the machine counts against nobody.
    rounds = [[timed(work, 1, time.process_time) for work in works.values()] for _ in range(4)]
    factors = dict(zip(works, np.min(rounds, axis=0) / SECONDS, strict=True))
    table = Table(
        "Job",
        "Real-time factor",
        "Times DeepFilterNet3's speed",
        "Times RNNoise's",
        digits=(4, 1, 1),
    )
    for name, factor in factors.items():
        table.row(name, factor, factors["DeepFilterNet3"] / factor, factors["RNNoise"] / factor)


def files(corpus: Corpus) -> None:
    """From a file to one of the same kind. The stereo channels hold different recordings."""
    table = Table("File", "Real-time factor", digits=4)
    for ending, rate, channels in [("wav", RATE, 1), ("wav", 48000, 2), ("mp3", 48000, 2)]:
        sides = corpus.noisy_speech(channels * SECONDS).reshape(channels, -1).T
        data = encoded(soxr.resample(sides, RATE, rate), rate, ending.upper())
        work = partial(_enhance_file, data, ending)
        spent = min(timed(work, 1, time.process_time) for _ in range(3))
        table.row(f"{ending.upper()}, {rate // 1000} kHz, {channels} ch", spent / SECONDS)


def _enhance_file(data: bytes, ending: str) -> None:
    voxprior.enhance_file(io.BytesIO(data), io.BytesIO(), format=ending)


PARTS = [library, files]
