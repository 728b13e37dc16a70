"""Files as records name them: written before their record, and deleted after it."""

import io
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import IO

from redis import Redis, RedisError
from redis.client import Pipeline

from voxprior.errors import VoxpriorError
from voxprior_store import keys, ledger
from voxprior_store.errors import NotFound, Unavailable
from voxprior_store.files import Files, open_files
from voxprior_store.records import FORMAT, Blob, new_id

CHUNK_BYTES = 2 << 20
BATCH = 1000
MARK = b"This folder belongs to one voxprior Redis, which names every file in it.\n"


class Blobs:
    files: Files  # once `open` has returned

    def __init__(self, redis: Redis, url: str) -> None:
        self._redis, self._url = redis, url
        self._identity: dict[str, str] = {}

    def open(self) -> None:
        """Each Redis has a folder to itself. A mark in it proves that all processes share it."""
        self._redis.hsetnx(keys.FILE_STORE, "folder", new_id())
        folder = self._redis.hget(keys.FILE_STORE, "folder").decode()
        self.files = open_files(self._url, folder)
        if not self._redis.hexists(keys.FILE_STORE, "mark"):
            self.files.put(mark := f"mark-{new_id()}", [MARK])
            self._redis.hsetnx(keys.FILE_STORE, "mark", mark)
        mark = self._redis.hget(keys.FILE_STORE, "mark").decode()
        self._identity = {"folder": folder, "mark": mark}
        try:
            self.probe()
        except NotFound:
            raise VoxpriorError(
                "wrong_file_store",
                f"This Redis keeps its files in a folder named {folder}, which {self._url} lacks. "
                "Give the API and every worker the same VOXPRIOR_STORAGE_URL, with that folder.",
            ) from None

    def probe(self) -> None:
        self.files.get(self._identity["mark"], 0, 1)

    def remind(self, pipe: Pipeline) -> None:
        """For a Redis that lost its data while we ran, and would choose another folder."""
        pipe.setnx(keys.FORMAT, FORMAT)
        for field, value in self._identity.items():
            pipe.hsetnx(keys.FILE_STORE, field, value)

    def write(self, id: str, parts: Mapping[str, IO[bytes]]) -> dict[str, Blob]:
        """End to end in one file, which the ledger must have."""
        blobs, end = {}, 0
        for name, part in parts.items():
            blobs[name] = Blob(id=id, offset=end, size=part.seek(0, io.SEEK_END))
            end += blobs[name].size
            part.seek(0)
        chunks = (iter(partial(part.read, CHUNK_BYTES), b"") for part in parts.values())
        self.files.put(id, chain.from_iterable(chunks))
        return blobs

    def read(self, blob: Blob, start: int = 0, stop: int | None = None) -> Iterator[bytes]:
        """The first chunk is fetched at once, so that a failure comes before any response."""
        end = blob.end if stop is None else blob.offset + stop
        chunks = (
            self._chunk(blob.id, first, min(first + CHUNK_BYTES, end))
            for first in range(blob.offset + start, end, CHUNK_BYTES)
        )
        return chain(list(islice(chunks, 1)), chunks)

    def read_all(self, blob: Blob) -> bytes:
        return b"".join(self.read(blob))

    def disown(self, blobs: Iterable[Blob]) -> None:
        """For a writer who lost their job, and may have written a file after it was swept."""
        if ids := dict.fromkeys((blob.id for blob in blobs), 0):
            self._redis.zadd(keys.FILES, ids, nx=True)

    def sweep(self, until: float = 0) -> None:
        """Delete what was erased, or is due by `until`. What fails is left for the next sweep."""
        with suppress(Unavailable, RedisError):
            while due := self._redis.zrangebyscore(keys.FILES, 0, until, 0, BATCH):
                self.files.delete(ids := [id.decode() for id in due])
                ledger.strike_off(pipe := self._redis.pipeline(), ids)
                pipe.execute()

    def sweep_strays(self) -> None:
        """Delete files that the ledger lacks, as after a restore from an earlier Redis."""
        names = (name for name in self.files.names() if name != self._identity["mark"])
        while batch := list(islice(names, BATCH)):
            pipe = self._redis.pipeline().zmscore(keys.FILES, batch)
            dues, mark = pipe.hget(keys.FILE_STORE, "mark").execute()
            strays = [name for name, due in zip(batch, dues, strict=True) if due is None]
            if strays and mark == self._identity["mark"].encode():  # or it is another Redis now
                self.files.delete(strays)

    def _chunk(self, id: str, start: int, stop: int) -> bytes:
        if len(chunk := self.files.get(id, start, stop)) < stop - start:
            raise NotFound("data_gone", "The stored file is cut short. Restore it from a backup.")
        return chunk
