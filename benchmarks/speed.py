"""CPU seconds on one thread per second of audio, on a minute at 16 kHz, beside the peers."""

import time
from functools import partial

import numpy as np

from benchmarks import peers
from benchmarks.corpus import RATE, Corpus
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


PARTS = [library]
