"""Every job through every interface, at three lengths and in six forms. Wall-clock seconds."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.corpus import Corpus
from benchmarks.harness import Api
from benchmarks.jobs import JOBS, Job, timed
from benchmarks.recordings import enrol_everyone, scratch_service, write_recording
from benchmarks.speakers import enrolled
from benchmarks.tables import Table
from voxprior.audio.decode import open_source

INTERFACES = ("library", "command", "HTTP")
ENROL_SECONDS = {3: 15, 60: 60, 3600: 540}  # it takes from 5 s of speech to 10 min of audio


class Form(NamedTuple):
    ending: str
    rate: int

    @property
    def channels(self) -> int:
        return 2 if self.rate == 48000 else 1

    def __str__(self) -> str:
        return f"{self.rate // 1000} kHz{' stereo' * (self.channels - 1)} {self.ending.upper()}"


FORMS = [Form(*form) for form in product(["wav", "m4a"], [8000, 16000, 48000])]


class Stopwatch(NamedTuple):
    corpus: Corpus
    api: Api
    folder: Path
    speaker: str

    def time(self, job: Job, seconds: int, form: Form, interface: str) -> float:
        seconds = ENROL_SECONDS[seconds] if (alone := job.kind == "enrol") else seconds
        path = self.folder / f"{seconds}-{form.rate}-{alone}.{form.ending}"
        if not path.exists():
            write_recording(self.corpus, path, seconds, form.rate, form.channels, alone=alone)
        if interface == "library":
            return timed(partial(self._in_library, job, path), 3 if seconds == 3 else 1)
        way = job.by_command if interface == "command" else job.over_http
        spent = timed(partial(way, self.api, path, self.speaker))
        self.api.delete("/v1/speakers/timed")
        for finished in self.api.get("/v1/jobs").json()["items"]:
            self.api.delete(finished["links"]["self"])
        return spent

    def _in_library(self, job: Job, path: Path) -> None:
        with path.open("rb") as file:
            source = open_source(file)
            samples = np.concatenate(list(source.blocks()))
        job.in_library(samples, source.rate, enrolled(self.corpus))


@contextmanager
def _stopwatch(corpus: Corpus) -> Iterator[Stopwatch]:
    enrolled(corpus)
    with scratch_service() as (service, folder):
        yield Stopwatch(corpus, service.api, folder, enrol_everyone(corpus, service)[0])


def _every_combination(corpus: Corpus, seconds: int) -> None:
    table = Table("Job", *FORMS)
    with _stopwatch(corpus) as watch:
        for job in JOBS:
            cells = ([watch.time(job, seconds, form, way) for way in INTERFACES] for form in FORMS)
            table.row(str(job), *(" / ".join(f"{spent:.2f}" for spent in cell) for cell in cells))


def three_seconds(corpus: Corpus) -> None:
    _every_combination(corpus, 3)


def minute(corpus: Corpus) -> None:
    _every_combination(corpus, 60)


def hour(corpus: Corpus) -> None:
    """Every combination would take hours. The forms rotate, so that each job meets every
    interface, rate and format, and each interface meets every form."""
    table = Table("Job", *INTERFACES)
    with _stopwatch(corpus) as watch:
        for number, job in enumerate(JOBS):
            forms = [FORMS[(number + 2 * turn) % len(FORMS)] for turn in range(len(INTERFACES))]
            cells = zip(forms, INTERFACES, strict=True)
            table.row(str(job), *(f"{watch.time(job, 3600, f, way):.0f} ({f})" for f, way in cells))


PARTS = [three_seconds, minute, hour]
