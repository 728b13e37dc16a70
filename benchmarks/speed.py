"""CPU seconds on one thread per second of audio, on a minute at 16 kHz, beside the peers."""

import time
from functools import partial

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
    factors: dict[str, float] = {}
    for name, work in works.items():
        factors[name] = timed(work, 3, time.process_time) / SECONDS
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
