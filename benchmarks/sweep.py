"""Every job through every interface, at three lengths and in six forms. Wall-clock seconds.

Every combination would take hours, so the forms rotate: each job meets all six, and each
interface meets all six at each length. At an hour, each job runs through one interface.
"""

from functools import partial
from itertools import product

import numpy as np

from benchmarks.corpus import Corpus
from benchmarks.jobs import JOBS, timed
from benchmarks.recordings import enrol_everyone, scratch_service, write_recording
from benchmarks.speakers import enrolled
from benchmarks.tables import Table
from voxprior.audio.decode import open_source

FORMS = list(product(["wav", "m4a"], [(8000, 1), (16000, 1), (48000, 2)]))
INTERFACES = ("library", "command", "HTTP")


def interfaces(corpus: Corpus) -> None:
    voices = enrolled(corpus)
    with scratch_service() as (service, folder):
        speaker, api = enrol_everyone(corpus, service)[0], service.api

        def cell(number: int, seconds: int, interface: int, turn: int) -> str:
            job, (ending, (rate, channels)) = JOBS[number], FORMS[turn % len(FORMS)]
            if job.kind == "enrol":  # which takes from 5 s of speech to 10 min of audio
                seconds = {3: 15, 3600: 540}.get(seconds, seconds)
            path = folder / f"{seconds}-{rate}.{ending}"
            if not path.exists():
                write_recording(corpus, path, seconds, rate, channels)

            def in_library() -> None:
                with path.open("rb") as file:
                    job.in_library(np.concatenate(list(open_source(file).blocks())), rate, voices)

            works = [
                in_library,
                *(partial(way, api, path, speaker) for way in (job.by_command, job.over_http)),
            ]
            spent = timed(works[interface], 3 if seconds < 60 and not interface else 1)
            api.delete("/v1/speakers/timed")
            for finished in api.get("/v1/jobs").json()["items"]:
                api.delete(finished["links"]["self"])
            return f"{spent:.2f} ({rate // 1000}{'s' if channels > 1 else ''} {ending})"

        table = Table(
            "Job",
            *(f"{length}, {name}" for length in ("3 s", "1 min") for name in INTERFACES),
            "1 h",
        )
        for number, job in enumerate(JOBS):
            short = [
                cell(number, s, i, number + 3 * (s > 3) + i) for s in (3, 60) for i in range(3)
            ]
            interface = (number + number // 3) % 3
            table.row(
                str(job),
                *short,
                f"{cell(number, 3600, interface, 2 + number)}, {INTERFACES[interface]}",
            )


PARTS = [interfaces]
