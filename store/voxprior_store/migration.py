"""From format 1, whose bytes lay in Redis as hashes of chunks, to format 2.

Each record moves in one transaction, after its files are safe. So any number of processes may run
this at once, and any may be killed.
"""

import json
import logging
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from redis import Redis
from redis.client import Pipeline

from voxprior.audio import flac
from voxprior.errors import VoxpriorError
from voxprior_store import arrays, jobs, keys, ledger
from voxprior_store.aliases import DELETED, renamed
from voxprior_store.claims import SLOT_SECONDS
from voxprior_store.records import FORMAT, Account, Blob, Job, Speaker
from voxprior_store.speakers import without_speaker

if TYPE_CHECKING:
    from voxprior_store.store import Store

log = logging.getLogger("voxprior.store")
CHUNK_BYTES = 624 * 1680
LEFT_BEHIND = ("vp:blob:*", "vp:voices:*", "vp:long:waiting")
SOUNDS = {"silence", "speech", "<other>"}  # the states that are not speakers


class Gone(Exception):
    """The blob has expired, or another process has just moved it."""


class Migration:
    def __init__(self, redis: Redis, store: Store) -> None:
        self._redis, self._store = redis, store

    def run(self) -> None:
        self._redis.transaction(self._begin, keys.FORMAT)
        if not self._redis.exists(keys.MIGRATING):
            return
        log.info("moving stored audio from Redis to the file store")
        for pattern, move in [("vp:speaker:*", self._speaker), ("vp:job:*", self._job)]:
            for key in self._redis.scan_iter(pattern, 1000):
                self._redis.transaction(partial(move, key.decode()), key)
        for pattern in LEFT_BEHIND:
            for key in self._redis.scan_iter(pattern, 1000):
                self._redis.unlink(key)
        self._redis.delete(keys.MIGRATING, keys.turn("purge"))

    def _begin(self, pipe: Pipeline) -> None:
        deadline = time.monotonic() + SLOT_SECONDS + 1  # for which a killed worker still counts
        while (old := pipe.get(keys.FORMAT) == b"1") and self._store.claims.slots():
            if time.monotonic() > deadline:
                detail = "Workers of release 0.1 still use this Redis. Stop them and its API first."
                raise VoxpriorError("old_release_running", detail)
            time.sleep(0.2)
        if old:
            pipe.multi()
            pipe.mset({keys.FORMAT: FORMAT, keys.MIGRATING: 1})
            pipe.delete(keys.QUEUE, keys.LONG_RUNNING)

    def _speaker(self, key: str, pipe: Pipeline) -> None:
        if not (data := pipe.get(key)) or (speaker := Speaker.model_validate_json(data)).format > 1:
            return
        tenant = key.split(":")[2]
        pipe.multi()
        for blob in speaker.speech:
            self._move(pipe, blob)
        ledger.keep(pipe, Account("speakers", tenant), speaker.speech)
        self._store.aliases.give(pipe, tenant, speaker.id)
        pipe.hset(keys.enrolments(tenant), mapping=dict.fromkeys(speaker.fields, b""))
        pipe.set(key, speaker.model_copy(update={"format": FORMAT}).model_dump_json())

    def _job(self, key: str, pipe: Pipeline) -> None:
        if not (data := pipe.get(key)) or (job := Job.model_validate_json(data)).format > 1:
            return
        pipe.multi()
        job.format, hide = FORMAT, partial(self._store.aliases.hide, job.tenant)
        if job.speakers and job.kind != "enrol":
            job.speakers = hide(job.speakers)
        if expires := job.expires_at:
            job.result = renamed(job.result, hide)
            for name, stored in json.loads(data)["outputs"].items():
                if name == "posteriors/arrays" and job.speakers is not None:
                    self._move_states(pipe, job.tenant, job.outputs[name])
                else:
                    self._move(pipe, job.outputs[name], packed=bool(stored["pcm_channels"]))
            if job.kind == "enrol" and hide(job.speakers or []) == [DELETED]:
                job = job.model_copy(update=without_speaker(job))
            ledger.keep(pipe, job.account, job.outputs.values(), expires.timestamp())
            jobs.save(pipe, job)
            return
        for blob in job.inputs:
            self._move(pipe, blob)
        job.attempts -= job.status == "running"
        job.status, job.token, job.progress = "queued", None, 0
        job.room = [Blob() for _ in job.audio]  # the worker sizes it
        jobs.enqueue(pipe, job)

    def _move(self, pipe: Pipeline, blob: Blob, *, packed: bool = False) -> None:
        with suppress(Gone):
            self._store.blobs.files.put(blob.id, self._chunks(blob, packed))
        pipe.unlink(f"vp:blob:{blob.id}")

    def _move_states(self, pipe: Pipeline, tenant: str, blob: Blob) -> None:
        with suppress(Gone):
            labels = arrays.from_npz(b"".join(self._chunks(blob, packed=False)))
            states = labels["states"].tolist()
            pairs = zip(states, self._store.aliases.hide(tenant, states), strict=True)
            labels["states"] = np.array([x if x in SOUNDS else alias for x, alias in pairs])
            blob.size = len(data := arrays.to_npz(labels))
            self._store.blobs.files.put(blob.id, [data])
        pipe.unlink(f"vp:blob:{blob.id}")

    def _chunks(self, blob: Blob, packed: bool) -> Iterator[bytes]:
        """A `packed` blob is 16-bit audio, each chunk of which was kept as FLAC."""
        for start in range(0, blob.size, CHUNK_BYTES):
            chunk = self._redis.hget(f"vp:blob:{blob.id}", str(start // CHUNK_BYTES))
            if chunk is None:
                raise Gone
            yield flac.expand(chunk).tobytes()[: blob.size - start] if packed else chunk
