"""Files, as hashes of chunks, within the storage budget.

A new blob is pending: it expires unless a record's transaction keeps it. So an upload that never
becomes a job, and the outputs of a worker that lost its job, leave nothing behind.
"""

import io
from collections.abc import Iterable, Iterator
from enum import Enum
from typing import IO

import numpy as np
from redis import Redis
from redis.client import Pipeline

from voxprior.audio import flac
from voxprior.errors import LimitExceeded
from voxprior_store import keys
from voxprior_store.errors import NotFound, Unavailable
from voxprior_store.records import Blob

# Just under 1 MiB, which suits the allocator, and whole frames for 1 to 8 channels of 16 bits.
CHUNK_BYTES = 624 * 1680
PENDING_SECONDS = 900
MAXMEMORY_SHARE = 0.8  # Redis must always have room left to record that a job failed
DISCARD = "if redis.call('HEXISTS', KEYS[1], 'pending') == 1 then redis.call('UNLINK', KEYS[1]) end"


class Share(float, Enum):
    """How full the budget may get through each kind of write, so that none starves the next."""

    UPLOADS = 0.6
    OUTPUTS = 0.9
    SPEAKERS = 1.0


class Blobs:
    def __init__(self, redis: Redis, limit: int) -> None:
        self._redis, self._limit = redis, limit

    def usage(self) -> tuple[int, int]:
        """The bytes in use and the budget. Redis counts them, so the figure cannot drift."""
        memory = self._redis.info("memory")
        overhead = memory["used_memory"] - memory["used_memory_dataset"]
        ceiling = (
            MAXMEMORY_SHARE * memory["maxmemory"] - overhead if memory["maxmemory"] else self._limit
        )
        return memory["used_memory_dataset"], int(min(self._limit, ceiling))

    def admit(self, size: int, share: Share) -> None:
        used, budget = self.usage()
        if size > share * self._limit:
            raise LimitExceeded(
                "exceeds_storage",
                f"{size} bytes can never fit: the storage limit leaves "
                f"{int(share * self._limit)} for this. Send less, or raise VOXPRIOR_STORAGE_LIMIT.",
            )
        if used + size > share * budget:
            raise Unavailable(
                "storage_full",
                "Storage is full. Delete finished jobs or wait for them to expire, and try again.",
            )

    def write(self, file: IO[bytes], share: Share, pcm_channels: int = 0) -> Blob:
        blob = Blob(size=file.seek(0, io.SEEK_END), pcm_channels=pcm_channels)
        key = keys.blob(blob.id)
        file.seek(0)
        try:
            for index in range(_chunk_count(blob)):
                chunk = file.read(CHUNK_BYTES)
                chunk = _pack(chunk, pcm_channels) if pcm_channels else chunk
                self.admit(len(chunk), share)
                fields = {str(index): chunk, "pending": b""}
                pipe = self._redis.pipeline().hset(key, mapping=fields)
                pipe.expire(key, PENDING_SECONDS).execute()
        except Exception:
            self.discard([blob])
            raise
        return blob

    def read(self, blob: Blob, start: int = 0, stop: int | None = None) -> Iterator[bytes]:
        stop = blob.size if stop is None else stop
        for offset in range(start - start % CHUNK_BYTES, stop, CHUNK_BYTES):
            chunk = self._redis.hget(keys.blob(blob.id), str(offset // CHUNK_BYTES))
            if not isinstance(chunk, bytes):
                raise NotFound("data_gone", "The data has expired or was deleted.")
            chunk = flac.expand(chunk).tobytes() if blob.pcm_channels else chunk
            yield chunk[max(start - offset, 0) : stop - offset]

    def read_all(self, blob: Blob) -> bytes:
        return b"".join(self.read(blob))

    def discard(self, blobs: Iterable[Blob]) -> None:
        """Erase those still pending. Safe even without knowing if a commit went through."""
        for blob in blobs:
            self._redis.eval(DISCARD, 1, keys.blob(blob.id))


def require_whole(pipe: Pipeline, blobs: Iterable[Blob]) -> None:
    """Before a transaction keeps them: pending blobs can expire under a process that stalls."""
    for blob in blobs:
        if pipe.hlen(keys.blob(blob.id)) != _chunk_count(blob) + 1:
            raise Unavailable("data_expired", "Storing took too long, and the data expired. Retry.")


def keep(pipe: Pipeline, blobs: Iterable[Blob], until: int | None = None) -> None:
    for key in (keys.blob(blob.id) for blob in blobs):
        pipe.hdel(key, "pending")
        pipe.expireat(key, until) if until else pipe.persist(key)


def erase(pipe: Pipeline, blobs: Iterable[Blob]) -> None:
    for blob in blobs:
        pipe.delete(keys.blob(blob.id))


def _chunk_count(blob: Blob) -> int:
    return max(1, -(-blob.size // CHUNK_BYTES))


def _pack(chunk: bytes, channels: int) -> bytes:
    whole = chunk + bytes(-len(chunk) % (2 * channels))
    return flac.compress(np.frombuffer(whole, np.int16).reshape(-1, channels))
