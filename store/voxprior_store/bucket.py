"""The file store in S3-compatible storage. Its address and credentials are boto3's `AWS_*`."""

import io
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import boto3
from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from voxprior_store.errors import data_gone, storage_failure

ENDLESS = 1 << 50
CONFIG = Config(
    connect_timeout=2,
    read_timeout=5,
    retries={"total_max_attempts": 2, "mode": "standard"},
    max_pool_connections=50,
    # Many servers that are not Amazon's refuse its newer checksums.
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
)


class Bucket:
    def __init__(self, url: str, folder: str) -> None:
        self._bucket, _, prefix = url.removeprefix("s3://").partition("/")
        self._prefix = f"{prefix.strip('/')}/{folder}/".lstrip("/")

    def put(self, name: str, chunks: Iterable[bytes]) -> None:
        body, config = io.BufferedReader(_Stream(chunks)), TransferConfig(use_threads=False)
        with _client() as s3:
            s3.upload_fileobj(body, self._bucket, self._prefix + name, Config=config)

    def get(self, name: str, start: int, stop: int) -> bytes:
        wanted = {"Key": self._prefix + name, "Range": f"bytes={start}-{stop - 1}"}
        with _client() as s3:
            return bytes(s3.get_object(Bucket=self._bucket, **wanted)["Body"].read())

    def delete(self, names: Sequence[str]) -> None:
        with _client() as s3:
            for name in names:
                s3.delete_object(Bucket=self._bucket, Key=self._prefix + name)

    def names(self) -> Iterator[str]:
        with _client() as s3:
            pages = s3.get_paginator("list_objects_v2")
            for page in pages.paginate(Bucket=self._bucket, Prefix=self._prefix):
                yield from (x["Key"].removeprefix(self._prefix) for x in page.get("Contents", []))

    def space(self) -> tuple[int, int]:
        return ENDLESS, ENDLESS


class _Stream(io.RawIOBase):
    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks, self._rest = iter(chunks), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size


@cache
def _connect(_process: int) -> Any:
    """Connections must not cross a fork."""
    return boto3.Session().client("s3", config=CONFIG)


@contextmanager
def _client() -> Iterator[Any]:
    try:
        yield _connect(os.getpid())
    except (BotoCoreError, ClientError) as error:
        code = isinstance(error, ClientError) and error.response["Error"].get("Code")
        raise data_gone() if code == "NoSuchKey" else storage_failure(error) from None
