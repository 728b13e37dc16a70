"""From a stored job to a call of the library, and from its outputs to blobs."""

import io
from collections import defaultdict
from functools import partial
from typing import IO

import numpy as np
from redis.client import Pipeline

from voxprior.audio import flac
from voxprior.audio.outlets import FileOutlet
from voxprior.audio.preview import Preview, WithPreview
from voxprior.jobs import kinds
from voxprior.options import parse
from voxprior.pipeline.pictures import Spectrograms
from voxprior.pipeline.task import Task
from voxprior.results import Result
from voxprior_store import arrays
from voxprior_store.aliases import renamed
from voxprior_store.claims import Commit
from voxprior_worker.attempt import Attempt
from voxprior_worker.enrolment import enrol
from voxprior_worker.recordings import keep_recording


def handle(attempt: Attempt) -> Commit:
    """Do the work, and return what commits it."""
    job = attempt.job
    if job.kind == "enrol":
        return enrol(attempt)
    result = keep_recording(attempt) if job.kind == "recording" else _run(attempt)

    def commit(pipe: Pipeline) -> dict[str, object]:
        pipe.multi()
        hide = partial(attempt.store.aliases.hide, job.tenant)
        return dict(renamed(result.model_dump(mode="json"), hide))

    return commit


def _run(attempt: Attempt) -> Result:
    job, kind = attempt.job, kinds.find(attempt.job.kind)
    options = parse(kind.options, job.options)
    gallery = None if job.speakers is None else attempt.voices.gallery(job.tenant, attempt.speakers)
    recording = attempt.open(job.audio[0], options)
    files: dict[str, IO[bytes]] = defaultdict(attempt.scratch_file)
    task = Task(
        recording,
        attempt.open(job.noise) if job.noise else None,
        gallery,
        keep=attempt.voices.gallery(job.tenant, attempt.kept) if job.keep else None,
        keep_sample=attempt.open(job.keep_sample) if job.keep_sample else None,
        recogniser=lambda: attempt.voices.recogniser,
        rows=lambda name, rows: files[f"{name}/rows"].write(arrays.encode_rows(name, rows)),
        pictures=(pictures := Spectrograms(recording.rate)),
    )
    if kind.makes_audio:
        task.outlet = FileOutlet(files["audio"], recording, job.delivery)
    if job.preview:
        task.outlet = WithPreview(task.outlet, Preview(files["preview"], recording))
    if kind.finds_talkers:
        task.clips = lambda clips: files.update(
            {f"talkers/{name}": io.BytesIO(flac.compress(clip)) for name, clip in clips.items()}
        )
    result = kind.run(task, options)
    hide, posteriors = partial(attempt.store.aliases.hide, job.tenant), task.labels["posteriors"]
    if gallery and "states" in posteriors:
        named = [state for state in posteriors["states"][1:].tolist() if state in gallery.names]
        aliases = dict(zip(named, hide(named), strict=True))
        posteriors["states"] = np.array([aliases.get(x, x) for x in posteriors["states"]])
    for name, labels in (task.labels | {"plot": pictures.arrays()}).items():
        files[f"{name}/arrays"] = io.BytesIO(arrays.to_npz(labels))
    attempt.outputs = attempt.write(job.audio[0], files)
    return result
