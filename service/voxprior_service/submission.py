"""From a form to an accepted job."""

import hashlib
import io
import json
from collections.abc import Sequence
from typing import Any

from fastapi import UploadFile

from voxprior.errors import InvalidInput
from voxprior_store.blobs import Share
from voxprior_store.records import Job, Upload
from voxprior_store.store import Store

FILENAME_LENGTH = 255


def accept(
    store: Store,
    tenant: str,
    fields: dict[str, Any],
    audio: Sequence[UploadFile],
    noise: UploadFile | None,
    idempotency_key: str | None,
) -> Job:
    job, files = Job(tenant=tenant, **fields), [*audio, *filter(None, [noise])]
    if idempotency_key:
        job.idempotency_key = hashlib.sha256(idempotency_key.encode()).hexdigest()
        job.fingerprint = _fingerprint(fields, files)
        if earlier := store.jobs.repeated(job):
            return earlier
    _check(store, job)
    share = Share.SPEAKERS if job.kind == "enrol" else Share.UPLOADS
    store.jobs.check_room()
    store.blobs.admit(sum(file.size or 0 for file in files), share)
    try:
        for file in files:
            name = file.filename and file.filename[:FILENAME_LENGTH]
            job.audio.append(Upload(blob=store.blobs.write(file.file, share), filename=name))
        job.noise = job.audio.pop() if noise else None
        return store.jobs.submit(job)
    finally:
        store.blobs.discard(job.inputs)


def _check(store: Store, job: Job) -> None:
    if job.webhook and not store.settings.allows_webhook(job.webhook):
        raise InvalidInput(
            "webhook_not_allowed",
            "webhook: it must be an http or https address on a host that the operator lists in "
            "VOXPRIOR_WEBHOOK_HOSTS.",
        )
    if job.speakers and job.kind != "enrol":
        store.speakers.require(job.tenant, job.speakers)


def _fingerprint(fields: dict[str, Any], files: Sequence[UploadFile]) -> str:
    digests = []
    for file in files:
        digest = hashlib.sha256()
        while block := file.file.read(128 * io.DEFAULT_BUFFER_SIZE):
            digest.update(block)
        digests.append(digest.hexdigest())
    return hashlib.sha256(json.dumps([fields, digests], sort_keys=True).encode()).hexdigest()
