"""HTTP calls to a service, whose refusals become `ServerError`."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx

from voxprior.errors import VoxpriorError
from voxprior.files import File, replacing
from voxprior.schemas import Problem


class ServerError(VoxpriorError):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.code, problem.detail)
        self.status, self.job, self.score = problem.status, problem.job, problem.score


class Connection:
    def __init__(self, server: str | None, api_key: str | None, patience: float) -> None:
        server = server or os.environ.get("VOXPRIOR_SERVER") or "http://127.0.0.1:8000"
        key = api_key or os.environ.get("VOXPRIOR_API_KEY")
        headers = {"Authorization": f"Bearer {key.strip()}"} if key else {}
        timeout = httpx.Timeout(330, connect=5)
        self.http = httpx.Client(base_url=server, headers=headers, timeout=timeout)
        self._patience, self._answered = patience, False

    def call(self, method: str, url: str, **request: Any) -> Any:
        with self._reply(method, url, **request) as reply:
            return reply.json() if reply.read() else None

    def save(self, url: str, target: File) -> None:
        with self._reply("GET", url) as reply, replacing(target) as file:
            file.writelines(reply.iter_bytes())

    @contextmanager
    def _reply(self, method: str, url: str, **request: Any) -> Iterator[httpx.Response]:
        try:
            reply = self._send(method, url, **request)
            try:
                if "problem+json" in reply.headers.get("content-type", ""):
                    raise ServerError(Problem.model_validate_json(reply.read()))
                yield reply.raise_for_status()
            finally:
                reply.close()
        except httpx.HTTPError as error:
            detail = f"No voxprior service answers at {self.http.base_url} ({error})."
            raise ServerError(Problem.new(503, "server_unreachable", detail)) from None

    def _send(self, method: str, url: str, **request: Any) -> httpx.Response:
        """Waits out `Retry-After`; and a restart, if the call is safe to repeat."""
        deadline = time.monotonic() + self._patience
        repeatable = method == "GET" or "Idempotency-Key" in request.get("headers", {})
        while True:
            try:
                reply = self.http.send(self.http.build_request(method, url, **request), stream=True)
            except httpx.TransportError:
                if not (self._answered and repeatable) or time.monotonic() > deadline:
                    raise
                time.sleep(1)
                continue
            self._answered, pause = True, reply.headers.get("Retry-After", "")
            if not pause.isdecimal() or time.monotonic() + int(pause) > deadline:
                return reply
            reply.close()
            time.sleep(int(pause))
