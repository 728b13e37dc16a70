"""Audio that the service has already, as if it had been uploaded: a job outlives its source."""

from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile

from fastapi import UploadFile

from voxprior_service.downloads import download_name, require_success, talker_output
from voxprior_store.errors import NotFound
from voxprior_store.store import Store


@contextmanager
def copied(store: Store, tenant: str, job_id: str, talker: str | None) -> Iterator[UploadFile]:
    """A talker's clip, or else a recording. That may be used as soon as it has been accepted."""
    job = store.jobs.get(tenant, job_id)
    if talker:
        blob, name = talker_output(job, talker), download_name(job, f"{talker}.flac")
    elif job.kind != "recording":
        raise NotFound("job_not_found", f"recording: that is the id of a job to {job.kind}.")
    else:
        if job.finished:
            require_success(job)
            store.jobs.prolong(job.id)
        blob, name = job.audio[0].blob, job.audio[0].filename or ""
    with TemporaryFile() as file:
        file.writelines(store.blobs.read(blob))
        file.seek(0)
        yield UploadFile(file, filename=name)
