"""From a stored job to a call of the library, and from its outputs to blobs."""

import io
from collections import defaultdict
from functools import partial
from typing import IO, cast

from redis.client import Pipeline

from voxprior.jobs import kinds
from voxprior.options import AudioFormat, parse
from voxprior.pipeline.pictures import Spectrograms
from voxprior.pipeline.task import Task
from voxprior_store import arrays
from voxprior_store.claims import Commit
from voxprior_worker.attempt import Attempt
from voxprior_worker.enrolment import enrol


def handle(attempt: Attempt) -> Commit:
    """Do the work, and return what commits it."""
    job = attempt.job
    if job.kind == "enrol":
        return enrol(attempt)
    kind = kinds.find(job.kind)
    options = parse(kind.options, job.options)
    gallery = None if job.speakers is None else attempt.voices.gallery(job.tenant, job.speakers)
    recording = attempt.open(job.audio[0], options.channel)
    files: dict[str, IO[bytes]] = defaultdict(attempt.scratch_file)
    task = Task(
        recording,
        attempt.open(job.noise) if job.noise else None,
        gallery,
        rows=lambda name, rows: files[f"{name}/rows"].write(arrays.encode_rows(name, rows)),
        pictures=(pictures := Spectrograms(recording.rate)),
    )
    run = partial(kind.run, options=options)
    if kind.makes_audio:
        file = attempt.scratch_file()
        result = task.encode(run, file, cast(AudioFormat, job.audio_format))
        packs = job.audio_format == "wav" and recording.source.subtype == "PCM_16"
        attempt.outputs["audio"] = attempt.write(file, pcm_channels=recording.channels * packs)
    else:
        result = run(task)
    for name, labels in (task.labels | {"plot": pictures.arrays()}).items():
        files[f"{name}/arrays"] = io.BytesIO(arrays.to_npz(labels))
    attempt.outputs |= {name: attempt.write(file) for name, file in files.items()}

    def commit(pipe: Pipeline) -> dict[str, object]:
        pipe.multi()
        return result.model_dump(mode="json")

    return commit
