"""Where bytes lie: in a directory, or in S3-compatible storage. Names are flat, and ours alone."""

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol
from urllib.parse import urlsplit
from urllib.request import url2pathname

from voxprior_store.errors import data_gone, storage_failure


class Files(Protocol):
    def put(self, name: str, chunks: Iterable[bytes]) -> None:
        """Once this returns, the file outlives a power cut."""

    def get(self, name: str, start: int, stop: int) -> bytes: ...

    def delete(self, names: Sequence[str]) -> None: ...

    def names(self) -> Iterator[str]: ...

    def space(self) -> tuple[int, int]:
        """Free bytes, and all that there are."""


def open_files(url: str, folder: str) -> Files:
    if url.startswith("s3://"):
        from voxprior_store.bucket import Bucket  # boto3 is slow to import

        return Bucket(url, folder)
    path = url2pathname(urlsplit(url).path) if url.startswith("file://") else url
    return Directory(Path(path).expanduser().absolute() / folder)


class Directory:
    def __init__(self, path: Path) -> None:
        self._path = path

    def put(self, name: str, chunks: Iterable[bytes]) -> None:
        with _translated():
            self._path.mkdir(0o700, parents=True, exist_ok=True)
            # Not truncated: two processes that migrate one file write the same bytes.
            with os.fdopen(
                os.open(self._path / name, os.O_WRONLY | os.O_CREAT, 0o600), "wb"
            ) as file:
                file.writelines(chunks)
                file.flush()
                os.fsync(file)
            folder = os.open(self._path, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)

    def get(self, name: str, start: int, stop: int) -> bytes:
        with _translated(), suppress(FileNotFoundError), (self._path / name).open("rb") as file:
            return os.pread(file.fileno(), stop - start, start)
        raise data_gone()

    def delete(self, names: Sequence[str]) -> None:
        with _translated():
            for name in names:
                (self._path / name).unlink(missing_ok=True)

    def names(self) -> Iterator[str]:
        with _translated(), os.scandir(self._path) as entries:
            yield from (entry.name for entry in entries)

    def space(self) -> tuple[int, int]:
        with _translated():
            total, _, free = shutil.disk_usage(self._path)
        return free, total


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise storage_failure(error) from None
