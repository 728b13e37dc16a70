"""Finding a job's files, and the headers that they are sent with."""

import re
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote

from voxprior_service.guard import refusal
from voxprior_store.errors import Conflict, NotFound
from voxprior_store.records import Blob, Job


def output_of(job: Job, name: str) -> Blob:
    require_success(job)
    if name not in job.outputs:
        raise no_such_output(job, name.partition("/")[0])
    return job.outputs[name]


def talker_output(job: Job, talker: str) -> Blob:
    require_success(job)
    if not (blob := job.outputs.get(f"talkers/{talker}")):
        raise NotFound("talker_not_found", "The job heard no such talker alone. See its `links`.")
    return blob


def require_success(job: Job) -> None:
    if job.status != "succeeded":
        raise Conflict("job_not_succeeded", f"The job is {job.status}, so it has no outputs.")


def no_such_output(job: Job, name: str) -> NotFound:
    return NotFound("no_such_output", f"This {job.kind} job has no {name}. See the job's `links`.")


def download_name(job: Job, ending: str) -> str:
    return f"{PurePosixPath(job.audio[0].filename or 'audio').stem}-{ending}"


def attachment(filename: str) -> dict[str, str]:
    """RFC 6266. Names come from users, so nothing in them may end the header or name a folder."""
    name = re.sub(r"[\x00-\x1f\x7f/\\]", "_", filename)
    plain = re.sub(r"[^A-Za-z0-9._-]", "_", name)
    return {
        "Content-Disposition": f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(name)}"
    }


def byte_range(header: str | None, size: int) -> range | None:
    """None for the whole file, as RFC 9110 allows for several ranges or a malformed one."""
    parts = re.fullmatch(r"bytes=(\d{0,18})-(\d{0,18})", header or "")
    if not parts or not any(parts.groups()):
        return None
    first, last = parts.groups()
    if first and last and int(last) < int(first):
        return None
    wanted = (
        range(size)[int(first) : int(last) + 1 if last else None]
        if first
        else range(max(size - int(last), 0), size)
    )
    if not wanted:
        headers = {"Content-Range": f"bytes */{size}"}
        raise refusal(416, "invalid_range", f"The file has {size} bytes.", headers)
    return wanted


def binary(
    *media_types: str, statuses: tuple[int, ...] = (200,)
) -> dict[int | str, dict[str, Any]]:
    return {status: {"content": {name: {} for name in media_types}} for status in statuses}
