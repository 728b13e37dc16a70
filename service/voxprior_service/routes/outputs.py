"""What a job made, beside its result."""

from typing import Annotated, Any, Literal

import numpy as np
from fastapi import Header, Response
from fastapi.responses import PlainTextResponse, StreamingResponse

from voxprior import results
from voxprior_service.dependencies import JobArg, StoreArg, v1_router
from voxprior_service.downloads import (
    attachment,
    binary,
    byte_range,
    download_name,
    no_such_output,
    output_of,
    require_success,
    talker_output,
)
from voxprior_service.problems import documented
from voxprior_store import arrays, views
from voxprior_store.records import Blob, Job
from voxprior_store.store import Store

router = v1_router("outputs", 409)
NPZ, PNG = "application/octet-stream", "image/png"
MEDIA_TYPES = {"wav": "audio/wav", "flac": "audio/flac", "opus": "audio/ogg", "mp3": "audio/mpeg"}
MEDIA_TYPES |= {"m4a": "audio/mp4", "m4b": "audio/mp4", "ogg": "audio/ogg", "aac": "audio/aac"}
MEDIA_TYPES |= {"mp4": "video/mp4", "mov": "video/quicktime", "webm": "video/webm"}
MEDIA_TYPES |= {"mkv": "video/x-matroska"}
Range = Annotated[str | None, Header()]


def _media(*types: str) -> dict[str, Any]:
    responses = binary(*types or (*MEDIA_TYPES.values(), NPZ), statuses=(200, 206))
    return {"response_class": Response, "responses": responses | documented(416)}


@router.get("/jobs/{id}/audio", **_media())
def read_audio(job: JobArg, store: StoreArg, range: Range = None) -> Response:
    """The enhanced audio. One byte range may be asked for."""
    blob, ending = output_of(job, "audio"), (job.result or {})["output"]["format"]
    return _audio(store, blob, download_name(job, f"enhanced.{ending}"), range)


@router.get("/jobs/{id}/original", **_media())
def read_original(job: JobArg, store: StoreArg, range: Range = None) -> Response:
    """A recording, as it was uploaded."""
    blob, ending = output_of(job, "original"), (job.result or {})["format"]
    return _audio(store, blob, download_name(job, f"original.{ending}"), range)


@router.get("/jobs/{id}/preview", **_media("audio/mpeg"))
def read_preview(job: JobArg, store: StoreArg, range: Range = None) -> Response:
    """A recording, or enhanced audio, as an MP3 to listen to."""
    return _audio(store, output_of(job, "preview"), download_name(job, "preview.mp3"), range)


@router.get("/jobs/{id}/talkers/{talker}/audio", **_media("audio/flac"))
def read_talker(job: JobArg, talker: str, store: StoreArg, range: Range = None) -> Response:
    """Up to 30 s of one talker alone, as they were recorded."""
    return _audio(store, talker_output(job, talker), download_name(job, f"{talker}.flac"), range)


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
        raise no_such_output(job, "plot")
    return Response(draw(result, spectrograms), media_type=PNG)


@router.get("/jobs/{id}/spectrograms/{name}", response_class=Response, responses=binary(PNG))
def read_spectrogram(job: JobArg, name: Literal["input", "enhanced"], store: StoreArg) -> Response:
    """A bare picture: the whole recording across, and 0 Hz to the Nyquist frequency upwards."""
    from voxprior.plot.figure import draw_bare

    spectrograms = _arrays(store, job, "plot")
    if name not in spectrograms:
        raise no_such_output(job, f"{name} spectrogram")
    return Response(draw_bare(spectrograms, name), media_type=PNG)


@router.get("/jobs/{id}/rttm", response_class=PlainTextResponse)
def read_rttm(job: JobArg) -> str:
    """The segments, as RTTM."""
    require_success(job)
    if not job.result or "segments" not in job.result:
        raise no_such_output(job, "segments")
    segments = [results.Segment(**segment) for segment in job.result["segments"]]
    return results.rttm(job.audio[0].filename or "", segments)


def _audio(store: Store, blob: Blob, name: str, range: str | None) -> Response:
    headers, start, stop = attachment(name) | {"Accept-Ranges": "bytes"}, 0, blob.size
    if part := byte_range(range, blob.size):
        start, stop = part.start, part.stop
        headers["Content-Range"] = f"bytes {start}-{stop - 1}/{blob.size}"
    headers["Content-Length"] = str(stop - start)
    body, media_type = store.blobs.read(blob, start, stop), MEDIA_TYPES.get(name.rpartition(".")[2])
    return StreamingResponse(body, 206 if part else 200, headers, media_type or NPZ)


def _npz(store: Store, job: Job, name: str) -> Response:
    labels, rows = _arrays(store, job, name), store.blobs.read(output_of(job, f"{name}/rows"))
    if "states" in labels:
        labels["states"] = np.array(store.aliases.reveal(job.tenant, labels["states"].tolist()))
    body = arrays.stream_npz(name, labels, rows)
    return StreamingResponse(body, headers=attachment(f"{job.id}-{name}.npz"), media_type=NPZ)


def _arrays(store: Store, job: Job, name: str) -> dict[str, np.ndarray]:
    return arrays.from_npz(store.blobs.read_all(output_of(job, f"{name}/arrays")))
