"""What a job made, beside its result."""

from pathlib import PurePosixPath
from typing import Annotated, Literal

import numpy as np
from fastapi import Header, Response
from fastapi.responses import PlainTextResponse, StreamingResponse

from voxprior import results
from voxprior_service.dependencies import JobArg, StoreArg, v1_router
from voxprior_service.downloads import attachment, binary, byte_range
from voxprior_service.problems import documented
from voxprior_store import arrays, views
from voxprior_store.errors import Conflict, NotFound
from voxprior_store.records import Blob, Job
from voxprior_store.store import Store

router = v1_router("outputs", 409)
AUDIO_TYPES = {"wav": "audio/wav", "flac": "audio/flac", "opus": "audio/ogg", "mp3": "audio/mpeg"}
NPZ, PNG = "application/octet-stream", "image/png"


@router.get(
    "/jobs/{id}/audio",
    response_class=Response,
    responses=binary(*AUDIO_TYPES.values(), statuses=(200, 206)) | documented(416),
)
def read_audio(
    job: JobArg, store: StoreArg, range: Annotated[str | None, Header()] = None
) -> Response:
    """The enhanced audio. One byte range may be asked for."""
    blob = _output(job, "audio")
    stem = PurePosixPath(job.audio[0].filename or "audio").stem
    headers = attachment(f"{stem}-enhanced.{job.audio_format}") | {"Accept-Ranges": "bytes"}
    start, stop = 0, blob.size
    if part := byte_range(range, blob.size):
        start, stop = part.start, part.stop
        headers["Content-Range"] = f"bytes {start}-{stop - 1}/{blob.size}"
    headers["Content-Length"] = str(stop - start)
    body = store.blobs.read(blob, start, stop)
    return StreamingResponse(body, 206 if part else 200, headers, AUDIO_TYPES[job.audio_format])


@router.get("/jobs/{id}/psd", response_class=Response, responses=binary(NPZ))
def read_psd(job: JobArg, store: StoreArg) -> Response:
    """A noise job's `.npz` of `psd` (frames, bins), `times` and `frequencies`."""
    return _npz(store, job, "psd")


@router.get("/jobs/{id}/posteriors", response_class=Response, responses=binary(NPZ))
def read_posteriors(job: JobArg, store: StoreArg) -> Response:
    """An `.npz` of `posteriors` (frames, states), `states`, `times` and any `lower_bound`."""
    return _npz(store, job, "posteriors")


@router.get("/jobs/{id}/plot", response_class=Response, responses=binary(PNG))
def read_plot(job: JobArg, store: StoreArg) -> Response:
    from voxprior.plot.figure import draw  # matplotlib is slow to import

    spectrograms = _arrays(store, job, "plot")
    if not (result := views.job(job).result):  # of a kind that only a later release has
        raise _no_such_output(job, "plot")
    return Response(draw(result, spectrograms), media_type=PNG)


@router.get("/jobs/{id}/spectrograms/{name}", response_class=Response, responses=binary(PNG))
def read_spectrogram(job: JobArg, name: Literal["input", "enhanced"], store: StoreArg) -> Response:
    """A bare picture: the whole recording across, and 0 Hz to the Nyquist frequency upwards."""
    from voxprior.plot.figure import draw_bare

    spectrograms = _arrays(store, job, "plot")
    if name not in spectrograms:
        raise _no_such_output(job, f"{name} spectrogram")
    return Response(draw_bare(spectrograms, name), media_type=PNG)


@router.get("/jobs/{id}/rttm", response_class=PlainTextResponse)
def read_rttm(job: JobArg) -> str:
    """The segments, as RTTM."""
    _require_success(job)
    if not job.result or "segments" not in job.result:
        raise _no_such_output(job, "segments")
    segments = [results.Segment(**segment) for segment in job.result["segments"]]
    return results.rttm(job.audio[0].filename or "", segments)


def _npz(store: Store, job: Job, name: str) -> Response:
    labels, rows = _arrays(store, job, name), store.blobs.read(_output(job, f"{name}/rows"))
    if "states" in labels:
        labels["states"] = np.array(store.aliases.reveal(job.tenant, labels["states"].tolist()))
    body = arrays.stream_npz(name, labels, rows)
    return StreamingResponse(body, headers=attachment(f"{job.id}-{name}.npz"), media_type=NPZ)


def _arrays(store: Store, job: Job, name: str) -> dict[str, np.ndarray]:
    return arrays.from_npz(store.blobs.read_all(_output(job, f"{name}/arrays")))


def _output(job: Job, name: str) -> Blob:
    _require_success(job)
    if name not in job.outputs:
        raise _no_such_output(job, name.partition("/")[0])
    return job.outputs[name]


def _require_success(job: Job) -> None:
    if job.status != "succeeded":
        raise Conflict("job_not_succeeded", f"The job is {job.status}, so it has no outputs.")


def _no_such_output(job: Job, name: str) -> NotFound:
    return NotFound("no_such_output", f"This {job.kind} job has no {name}. See the job's `links`.")
