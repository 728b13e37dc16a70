"""`voxprior serve`: starts Redis and every role, keeps them up, and stops them."""

import logging
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import httpx
from billiard.util import set_pdeathsig
from redis import RedisError

from voxprior.errors import VoxpriorError
from voxprior_cli.embedded_redis import embedded_redis, remove_leftovers, socket_path
from voxprior_store.logs import configure_logs
from voxprior_store.settings import Settings
from voxprior_store.store import Store

log = logging.getLogger("voxprior.serve")
STOP_SECONDS = 20
RESTART_SECONDS = 1


@dataclass
class Child:
    role: str
    command: Sequence[str]
    environment: dict[str, str] = field(default_factory=dict)
    inherits: Sequence[int] = ()
    prepare: Callable[[], None] = lambda: None

    def start(self) -> None:
        self.prepare()
        self.process = subprocess.Popen(
            self.command,
            env=os.environ | self.environment,
            stdin=subprocess.DEVNULL,
            pass_fds=self.inherits,
            start_new_session=True,  # Ctrl-C reaches only us, so Redis outlives the workers
            preexec_fn=_die_with_parent(signal.SIGTERM if self.role == "redis" else signal.SIGKILL),
        )

    def stop(self) -> None:
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(STOP_SECONDS)
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


def serve(settings: Settings) -> None:
    settings.check_exposure()
    configure_logs()
    os.umask(0o077)
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN or number != signal.SIGHUP:  # nohup holds
            signal.signal(number, lambda *_: stop.set())

    children: list[Child] = []
    with ExitStack() as stack:

        def launch(*group: Child, until: Callable[[], bool]) -> None:
            for child in group:
                child.start()
                stack.callback(child.stop)
                children.append(child)
            while not (stop.wait(0.05) or until()):
                for child in children:
                    if child.process.poll() is not None:
                        raise VoxpriorError(
                            "start_failed", f"The {child.role} did not start; see above."
                        )

        if not settings.redis_url:
            redis = stack.enter_context(embedded_redis(settings.data_dir))
            settings = settings.model_copy(update={"redis_url": redis.url})
            tidy = partial(remove_leftovers, settings.data_dir)
            launch(
                Child("redis", redis.command, {}, [redis.lock], tidy),
                until=partial(_answers, Store(settings)),
            )
        address = _claim_address(settings)
        command = [sys.executable, "-P", "-m", "voxprior_cli"]
        environment = {"VOXPRIOR_REDIS_URL": str(settings.redis_url)}
        environment["VOXPRIOR_STORAGE_URL"] = settings.files_url
        handover = environment["VOXPRIOR_STREAM_SOCKET"] = _stream_socket(settings)
        with httpx.Client(base_url=address, trust_env=False) as client:
            launch(
                Child("worker", [*command, "worker", f"--workers={settings.workers}"], environment),
                Child(
                    "api",
                    [*command, "api", f"--host={settings.host}", f"--port={settings.port}"],
                    environment,
                ),
                Child("streams", [*command, "streams", f"--host={settings.host}"], environment),
                until=lambda: _is_ready(client) and Path(handover).exists(),
            )
        if not stop.is_set():
            print(f"voxprior is ready at {address} (Ctrl-C stops it)", flush=True)
        _keep_up(children, stop)


def _keep_up(children: list[Child], stop: threading.Event) -> None:
    while not stop.wait(RESTART_SECONDS):
        for child in children:
            if (status := child.process.poll()) is not None:
                log.warning("restarting", extra={"role": child.role, "status": status})
                child.stop()  # its own children
                child.start()


def _claim_address(settings: Settings) -> str:
    """Fails if the port is taken, or another service's `/readyz` could pass for ours."""
    six = ":" in settings.host
    try:
        socket.create_server(
            (settings.host, settings.port), family=socket.AF_INET6 if six else socket.AF_INET
        ).close()
    except OSError as error:
        detail = f"Cannot listen on {settings.host}:{settings.port}: {error.strerror}."
        raise VoxpriorError("port_in_use", detail) from None
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
    return f"http://[{host}]:{settings.port}" if six else f"http://{host}:{settings.port}"


def _stream_socket(settings: Settings) -> str:
    """Its file appears once the streams are warm."""
    folder, name = settings.data_dir.expanduser().resolve() / "streams", f"{settings.port}.sock"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).unlink(missing_ok=True)
    return socket_path(folder, name)


def _answers(store: Store) -> bool:
    with suppress(RedisError):
        store.open()
        return True
    return False


def _is_ready(client: httpx.Client) -> bool:
    with suppress(httpx.TransportError):
        return client.get("/readyz").is_success
    return False


def _die_with_parent(number: int) -> Callable[[], None] | None:
    return partial(set_pdeathsig, number) if sys.platform == "linux" else None
