"""From a form to an accepted job."""

import hashlib
import io
import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from fastapi import UploadFile

from voxprior.audio.decode import open_source
from voxprior.audio.source import Excerpt
from voxprior.errors import InvalidInput
from voxprior_service.sources import copied
from voxprior_store import sizes
from voxprior_store.records import Blob, Job, Upload
from voxprior_store.store import Store

FILENAME_LENGTH = 255


def accept(
    store: Store,
    tenant: str,
    fields: dict[str, Any],
    audio: Sequence[UploadFile],
    samples: dict[str, UploadFile],
    idempotency_key: str | None,
) -> Job:
    if not audio:
        with copied(store, tenant, fields["source"], fields.get("talker")) as copy:
            return accept(store, tenant, fields, [copy], samples, idempotency_key)
    job, files = Job(tenant=tenant, **fields), [*audio, *samples.values()]
    if idempotency_key:
        job.idempotency_key = hashlib.sha256(idempotency_key.encode()).hexdigest()
        job.fingerprint = _fingerprint(fields | dict.fromkeys(samples.keys() - {"noise"}), files)
        if earlier := store.jobs.repeated(job):
            return earlier
    _check(store, job)
    job.audio = list(map(_upload, audio))
    for name, file in samples.items():
        setattr(job, name, _upload(file))
    for file in audio:
        _plan(store, job, file)
    with store.intake.reserve(job.account, job.inputs + job.room):
        for blob, file in zip(job.inputs, files, strict=True):
            store.blobs.write(blob.id, {"upload": file.file})
        return store.jobs.submit(job)


def _upload(file: UploadFile) -> Upload:
    name = file.filename and file.filename[:FILENAME_LENGTH]
    return Upload(blob=Blob(size=file.file.seek(0, io.SEEK_END)), filename=name)


def _plan(store: Store, job: Job, file: UploadFile) -> None:
    """From its header, the room that the output needs. A worker says what is wrong with a file."""
    job.room.append(room := Blob())
    with suppress(InvalidInput):
        source = open_source(file.file, job.options.get("track"))
        if job.kind == "enrol":
            source = Excerpt(source, job.options["start"], job.options["end"])
        store.settings.check(source.expected_frames, source.rate, source.channels)
        room.size = sizes.most_output(job, source, store.speakers.count_for(job))
        job.long |= source.expected_frames > store.settings.long_seconds * source.rate


def _check(store: Store, job: Job) -> None:
    if job.webhook and not store.settings.allows_webhook(job.webhook):
        raise InvalidInput(
            "webhook_not_allowed",
            "webhook: it must be an http or https address on a host that the operator lists in "
            "VOXPRIOR_WEBHOOK_HOSTS.",
        )
    if job.kind == "enrol":
        store.speakers.check_new(job)
    elif job.speakers:
        job.speakers = store.speakers.require(job.tenant, job.speakers)
    if job.keep:
        (job.keep,) = store.speakers.require(job.tenant, [job.keep])


def _fingerprint(fields: dict[str, Any], files: Sequence[UploadFile]) -> str:
    digests = []
    for file in files:
        digest = hashlib.sha256()
        while block := file.file.read(128 * io.DEFAULT_BUFFER_SIZE):
            digest.update(block)
        digests.append(digest.hexdigest())
    return hashlib.sha256(json.dumps([fields, digests], sort_keys=True).encode()).hexdigest()
