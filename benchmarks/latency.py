"""What the service and the command line add to the library's own time. Wall-clock."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

import voxprior
from benchmarks.corpus import RATE, Corpus, read
from benchmarks.harness import COMMAND, encoded
from benchmarks.jobs import JOBS, timed
from benchmarks.recordings import enrol_everyone, scratch_service, write_recording
from benchmarks.speakers import enrolled
from benchmarks.tables import Table
from benchmarks.trials import RECOGNISER
from voxprior_store.parts import DerivedParts
from voxprior_store.records import new_id
from voxprior_worker.voices import stored_parts

ENHANCE = JOBS[0]


def overheads(corpus: Corpus) -> None:
    table = Table("Measure", "ms", digits=0)
    with scratch_service() as (service, folder):
        short, long = (write_recording(corpus, folder / f"{s}.wav", s) for s in (3, 600))
        request = partial(service.api.run, "enhance", short.read_bytes())
        table.row("3 s, the first job after `/readyz`", 1000 * timed(request))
        table.row("3 s over HTTP with `?wait=`, median of 50", 1000 * timed(request, 50))
        table.row(
            "3 s in the library", 1000 * timed(partial(voxprior.enhance, read(short), RATE), 50)
        )
        table.row(
            "10 min over HTTP, upload to download",
            1000 * timed(partial(ENHANCE.over_http, service.api, long, ""), 3),
        )
        table.row(
            "10 min in the library", 1000 * timed(partial(voxprior.enhance, read(long), RATE), 3)
        )
        table.row(
            "`voxprior --help`",
            1000 * timed(partial(subprocess.run, [*COMMAND, "--help"], capture_output=True), 5),
        )
        table.row(
            "`voxprior enhance` on 3 s",
            1000 * timed(partial(ENHANCE.by_command, service.api, short, ""), 5),
        )


def throughput(corpus: Corpus) -> None:
    table, audio = Table("Workers", "One-minute jobs a second"), encoded(corpus.noisy_speech(60))
    for workers in (1, 2):
        with scratch_service(workers) as (service, _), ThreadPoolExecutor(4) as clients:
            enhance = partial(service.api.run, "enhance")
            table.row(workers, 40 / timed(lambda: list(clients.map(enhance, [audio] * 40))))  # noqa: B023


def many_speakers(corpus: Corpus) -> None:
    """The extra speakers are only voiceprints, real ones plus noise, written to the store."""
    table = Table("Enrolled speakers", "Identifying 3 s over HTTP, ms", digits=0)
    rng = np.random.default_rng(0)
    audio, voices = corpus.files("speakers/clean")[0].read_bytes(), list(enrolled(corpus).values())
    with scratch_service() as (service, _):
        identify = partial(service.api.run, "identify", audio)
        table.row(count := len(enrol_everyone(corpus, service)), 1000 * timed(identify, 40))
        parts, pipe = DerivedParts(service.redis()), service.redis().pipeline()
        for number in range(count, 10000):
            real = voices[number % count].parts
            extra = {
                key: real[key] * np.append(rng.normal(1, 1, len(real[key]) - 2), [1, 1])
                for key in RECOGNISER.reader.keys
            }
            stored = stored_parts(voxprior.Voice(0, extra))
            parts.write(pipe, "default", f"extra{number}/{new_id()}", stored)
        pipe.execute()
        table.row("10,000, first job after a change", 1000 * timed(identify))
        table.row("10,000", 1000 * timed(identify, 40))


PARTS = [overheads, throughput, many_speakers]
