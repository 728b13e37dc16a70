"""A real S3 server on loopback: SeaweedFS."""

import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Self

import boto3
import psutil
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from benchmarks.harness import free_port, until

WEED = shutil.which("weed")
KEYS = {"AWS_ACCESS_KEY_ID": "tester", "AWS_SECRET_ACCESS_KEY": "not-a-secret"}


class ObjectStore:
    url = "s3://voxprior/audio"

    def __init__(self, folder: Path) -> None:
        self._folder, self._port = folder, free_port()
        address, once = f"http://127.0.0.1:{self._port}", Config(retries={"max_attempts": 0})
        self.variables = KEYS | {"AWS_ENDPOINT_URL": address}
        keys = {name.lower(): value for name, value in KEYS.items()}
        s3 = boto3.resource("s3", "us-east-1", endpoint_url=address, config=once, **keys)
        self._bucket = s3.Bucket("voxprior")

    def __enter__(self) -> Self:
        roles = ("master", "volume", "filer", "s3")
        flags = {f"{role}.port{way}": free_port() for role in roles for way in ("", ".grpc")}
        flags |= {"s3.port": self._port, "s3.port.iceberg": 0, "dir": ".", "ip": "127.0.0.1"}
        flags |= {"master.peers": "none", "master.electionTimeout": "1s", "master.telemetry": False}
        flags |= {"master.volumeSizeLimitMB": 256, "volume.max": 64, "volume.minFreeSpace": 0}
        self._folder.mkdir(parents=True, exist_ok=True)
        with (self._folder / "log").open("w") as log:
            self.process = psutil.Popen(
                [WEED, "server", "-s3", *(f"-{name}={value}" for name, value in flags.items())],
                cwd=self._folder,
                env=os.environ | KEYS,
                stdout=log,
                stderr=subprocess.STDOUT,
            )
        until(self._stores)
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()

    def files(self) -> set[str]:
        """Without the mark."""
        return {item.key for item in self._bucket.objects.all() if "mark-" not in item.key}

    def _stores(self) -> bool:
        with suppress(BotoCoreError, ClientError):
            for _ in range(3):  # it takes one write, and then stalls for its first 15 s
                self._bucket.put_object(Key="ready", Body=b"?").delete()
            return True
        return False
