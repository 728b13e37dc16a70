"""Time and memory as recordings grow, and how soon the service reacts. Peaks are Linux's VmHWM."""

import re
from functools import partial
from pathlib import Path

import numpy as np
import psutil

from benchmarks.corpus import Corpus
from benchmarks.harness import encoded, until
from benchmarks.jobs import JOBS, timed
from benchmarks.recordings import enrol_everyone, scratch_service, write_recording
from benchmarks.tables import Table


def peak_megabytes(process: psutil.Process) -> float:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1000


def two_hours(corpus: Corpus) -> None:
    table = Table(
        "Job over HTTP",
        "Cost per second of audio, against one minute",
        "Worker's peak so far, MB",
        "API's, MB",
        digits=(2, 0, 0),
    )
    with scratch_service() as (service, folder):
        speaker = enrol_everyone(corpus, service)[0]
        seconds = 7200
        for kind, rate, channels in [
            ("enhance", 16000, 1),
            ("identify", 16000, 1),
            ("noise", 16000, 1),
            ("enhance", 48000, 2),
        ]:
            job = next(job for job in JOBS if job.kind == kind)  # the default method
            ending = "wav" if channels == 1 else "m4a"  # as WAV it would be over the upload limit
            short, long = (
                write_recording(corpus, folder / f"{s}.{ending}", s, rate, channels)
                for s in (60, seconds)
            )
            minute, whole = (
                timed(partial(job.over_http, service.api, path, speaker), n)
                for path, n in [(short, 3), (long, 1)]
            )
            peaks = map(peak_megabytes, [service.pool()[0], service.role("api")])
            table.row(
                f"{job}, {rate // 1000} kHz, {channels} ch, {ending}",
                whole / seconds / (minute / 60),
                *peaks,
            )


def reactions(corpus: Corpus) -> None:
    table = Table("Event", "Seconds")
    with scratch_service(2) as (service, folder):
        api, long = service.api, write_recording(corpus, folder / "long.wav", 1800).read_bytes()
        too_long = encoded(np.zeros(5 * 3600 * 8000, np.int16), 8000, "FLAC")
        table.row(
            "Five hours of silent FLAC are refused",
            timed(lambda: api.submit("enhance", too_long).json()["code"]),
        )

        first, second = api.start("enhance", long), api.start("enhance", long)
        until(lambda: api.job(first)["progress"])
        clip = encoded(corpus.noisy_speech(3))
        table.row(
            "A 3 s job is done, behind two long ones", timed(partial(api.run, "enhance", clip))
        )
        api.delete(f"/v1/jobs/{second}")
        service.role("worker").kill()
        table.row(
            "A killed worker's job is running again",
            timed(partial(until, lambda: api.job(first)["attempts"] == 2)),
        )
        until(lambda: api.job(first)["progress"])
        api.post(f"/v1/jobs/{first}/cancel")
        table.row(
            "A cancelled job has left its worker",
            timed(partial(until, lambda: not service.busy_children())),
        )
        service.role("redis").suspend()
        table.row("A request fails, with Redis frozen", timed(lambda: api.get("/readyz")))
        service.role("redis").kill()
        table.row("A request fails, with Redis dead", timed(lambda: api.get("/readyz")))


PARTS = [two_hours, reactions]
