"""Real service processes on loopback, for the tests and the benchmarks."""

import io
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import httpx
import numpy as np
import psutil
import redis
import soundfile

from voxprior.jobs.kinds import SAMPLES
from voxprior_store.settings import Settings
from voxprior_store.store import Store

COMMAND = [os.environ.get("INSTALLED_COMMAND") or str(Path(sys.executable).with_name("voxprior"))]


def until[Found](condition: Callable[[], Found], seconds: float = 90) -> Found:
    """Poll for a true value. Refused connections count as not yet."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError, redis.ConnectionError):
            if found := condition():
                return found
        time.sleep(0.03)
    raise TimeoutError(f"still false after {seconds} s")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def environment(**settings: object) -> dict[str, str]:
    outside = {
        name: value for name, value in os.environ.items() if not name.startswith("VOXPRIOR_")
    }
    return outside | {f"VOXPRIOR_{name.upper()}": str(value) for name, value in settings.items()}


def encoded(samples: np.ndarray, rate: int = 16000, format: str = "WAV", **options: Any) -> bytes:
    buffer = io.BytesIO()
    soundfile.write(buffer, samples, rate, format=format, **options)
    return buffer.getvalue()


def is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Api(httpx.Client):
    def __init__(self, port: int, key: str | None = None) -> None:
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        super().__init__(
            base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=330, trust_env=False
        )

    def submit(
        self, route: str, audio: Any, wait: float = 120, headers: Any = None, **options: Any
    ) -> httpx.Response:
        """`audio` is bytes, an open file, a (name, bytes) pair, or a list of those."""
        files = [("audio", part) for part in (audio if isinstance(audio, list) else [audio])]
        files += [(name, options.pop(name)) for name in SAMPLES if name in options]
        return self.post(
            f"/v1/{route}", params={"wait": wait}, files=files, data=options, headers=headers
        )

    def run(self, route: str, audio: Any, **options: Any) -> dict[str, Any]:
        """The job, which must succeed."""
        return _expect(200, self.submit(route, audio, 300, **options))

    def start(self, route: str, audio: Any, **options: Any) -> str:
        return _expect(202, self.submit(route, audio, 0, **options))["id"]

    def job(self, id: str, wait: float = 0) -> dict[str, Any]:
        return self.get(f"/v1/jobs/{id}", params={"wait": wait}).json()

    def ended(self, id: str) -> dict[str, Any]:
        return until(lambda: (job := self.job(id, 5)).get("finished_at") and job, 300)

    def stream_address(self, **query: Any) -> str:
        return str(self.base_url.copy_with(scheme="ws", path="/v1/stream", params=query))

    def ready(self, workers: int = 1) -> None:
        until(lambda: self.get("/readyz").json().get("workers", 0) >= workers, 180)


def _expect(status: int, reply: httpx.Response) -> dict[str, Any]:
    if reply.status_code != status:
        raise RuntimeError(f"{reply.status_code}: {reply.text}")
    return reply.json()


def _has_scratch_file(process: psutil.Process) -> bool:
    with suppress(OSError):
        targets = [str(link.readlink()) for link in Path(f"/proc/{process.pid}/fd").iterdir()]
        return any(target.endswith("(deleted)") and "/#" in target for target in targets)
    return False


class Service:
    """`voxprior serve`, with its data and its log in `folder`."""

    def __init__(self, folder: Path, workers: int = 1, **settings: object) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.data, self.log, self.workers = folder / "data", folder / "log", workers
        self.settings = {"port": free_port(), "data_dir": self.data, "workers": workers} | settings
        self.port = int(str(self.settings["port"]))
        self.api = Api(self.port)
        self.variables: dict[str, str] = {}  # others than ours

    def __enter__(self) -> Self:
        with self.log.open("a") as log:
            self.process = psutil.Popen(
                [*COMMAND, "serve"],
                env=environment(**self.settings) | self.variables,
                stdout=log,
                stderr=subprocess.STDOUT,
            )
        starts = self.log.read_text().count("is ready")
        try:
            until(
                lambda: (
                    self.process.poll() is not None
                    or self.log.read_text().count("is ready") > starts
                ),
                180,
            )
            if self.process.poll() is not None:
                raise RuntimeError(self.log.read_text())
            self.api.ready(self.workers)
        except BaseException:
            with suppress(psutil.NoSuchProcess):
                self.process.kill()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        if self.process.poll() is None:
            self.process.send_signal(signal.SIGTERM)
            self.process.wait(90)

    def role(self, name: str) -> psutil.Process:
        """The live `api`, `worker`, `streams` or `redis` process."""

        def plays(child: psutil.Process) -> bool:
            with suppress(psutil.Error):
                words = child.cmdline()
                return is_alive(child) and (
                    name in words or (name == "redis" and "voxprior_cli" not in words)
                )
            return False

        return until(lambda: next(filter(plays, self.process.children()), None))

    def pool(self) -> list[psutil.Process]:
        return [child for child in self.role("worker").children() if is_alive(child)]

    def busy_children(self) -> list[psutil.Process]:
        """Those that hold a job, which shows in the nameless files that they have open (Linux)."""
        return [child for child in self.pool() if _has_scratch_file(child)]

    def files(self) -> set[Path]:
        """In the default file store, without its mark."""
        return {path for path in self.data.glob("files/*/*") if not path.name.startswith("mark")}

    @property
    def redis_url(self) -> str:
        return self.role("api").environ()["VOXPRIOR_REDIS_URL"]

    def redis(self) -> redis.Redis:
        return redis.Redis.from_url(self.redis_url)

    def store(self) -> Store:
        files = self.role("api").environ()["VOXPRIOR_STORAGE_URL"]
        (store := Store(Settings(redis_url=self.redis_url, storage_url=files))).open()
        return store
