"""Who may call, and with how much, decided before any of the body is read."""

import asyncio
import hashlib
import hmac
import re

from redis import RedisError
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from voxprior.errors import VoxpriorError
from voxprior.schemas import Problem
from voxprior_service import problems
from voxprior_store.records import Account
from voxprior_store.settings import is_loopback
from voxprior_store.store import Store

DEFAULT_TENANT = "default"
SUBPROTOCOL = "voxprior"
LARGE_BODY = 1 << 20  # worth asking Redis about before it is sent
NEED_THE_STORE = ("/v1", "/readyz", "/metrics")
RESPONSE_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, store: Store) -> None:
        self._app, self._store, self._limit = app, store, store.settings.max_upload
        self._tenants = {_digest(key): tenant for key, tenant in store.settings.tenants.items()}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        if scope["type"] == "websocket":
            return await self._admit_socket(scope, receive, send)
        headers, received, unfinished = Headers(scope=scope), 0, True

        async def counted() -> Message:
            nonlocal received, unfinished
            patience = self._store.settings.upload_timeout
            try:  # once the body is in, this only waits for the client to leave
                async with asyncio.timeout(patience if unfinished else None):
                    message = await receive()
            except TimeoutError:
                detail = f"None of the upload came for {patience:g} s. Send it again."
                raise refusal(408, "upload_stalled", detail, {"Connection": "close"}) from None
            unfinished = message.get("more_body", False)
            received += len(message.get("body", b""))
            self._check_size(received)
            return message

        async def labelled(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(RESPONSE_HEADERS)
            await send(message)

        try:
            path = _mount(scope, self._store.settings.prefix)
            tenant = scope.setdefault("state", {})["tenant"] = self._identify(path, headers)
            self._check_size(size := int(headers.get("content-length", 0)))
            if not self._store.is_open and path.startswith(NEED_THE_STORE):
                await run_in_threadpool(self._store.open)
            # A repeated request needs no room, so one with a key is judged once it has been read.
            posted = scope["method"] == "POST" and "idempotency-key" not in headers
            if tenant and posted and size > LARGE_BODY:
                await run_in_threadpool(self._check_room, tenant, size, path)
        except (HTTPException, VoxpriorError, RedisError) as error:
            return await problems.respond(problems.describe(error))(scope, receive, labelled)
        return await self._app(scope, counted, labelled)

    async def _admit_socket(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            path = _mount(scope, self._store.settings.prefix)
            tenant = self._identify(path, Headers(scope=scope), _offered(scope["subprotocols"]))
            if path != "/v1/stream":
                raise refusal(404, "not_found", "The only WebSocket is /v1/stream.")
        except HTTPException as error:
            return await problems.respond(problems.describe(error))(scope, receive, send)
        scope.setdefault("state", {})["tenant"] = tenant
        return await self._app(scope, receive, send)

    def _identify(self, path: str, headers: Headers, otherwise: str = "") -> str | None:
        if not self._tenants:
            _check_local(headers)
            return DEFAULT_TENANT
        scheme, _, key = headers.get("authorization", otherwise).partition(" ")
        offered = _digest(key.strip())
        found = [
            name for digest, name in self._tenants.items() if hmac.compare_digest(digest, offered)
        ]
        if found and scheme.lower() == "bearer":
            return found[0]
        if path.startswith("/v1"):
            raise refusal(
                401, "invalid_key", "Send a valid API key as `Authorization: Bearer KEY`."
            )
        return None

    def _check_size(self, size: int) -> None:
        if size > self._limit:
            detail = f"The request is over the limit of {self._limit} bytes. Compress or split it."
            raise refusal(413, "upload_too_large", detail)

    def _check_room(self, tenant: str, size: int, path: str) -> None:
        self._store.jobs.check_room(tenant)
        pool = "speakers" if path.startswith("/v1/speakers/") else "jobs"
        self._store.budget.admit(Account(pool, tenant), size)


def refusal(
    status: int, code: str, detail: str, headers: dict[str, str] | None = None
) -> HTTPException:
    """The one kind of exception that FastAPI lets through while it parses a body."""
    return HTTPException(status, Problem.new(status, code, detail), headers)  # type: ignore[arg-type]


def _mount(scope: Scope, prefix: str) -> str:
    """The path below `prefix`, whether or not a proxy has taken that off."""
    path = str(scope["path"])
    path = path.removeprefix(prefix) if path.startswith(f"{prefix}/") else path
    scope["root_path"], scope["path"] = prefix, prefix + ("/" if path == prefix else path)
    return path


def _offered(subprotocols: list[str]) -> str:
    """A browser cannot add a header to a WebSocket, so it offers its key as a subprotocol."""
    for name in subprotocols:
        if found := re.fullmatch(rf"{SUBPROTOCOL}\.key\.((?:[0-9a-fA-F]{{2}})+)", name):
            return f"Bearer {bytes.fromhex(found[1]).decode('latin-1')}"
    return ""


def _check_local(headers: Headers) -> None:
    """Without keys, a web page must not reach the service: not directly, and not by rebinding."""
    host = headers.get("host", "")
    if not is_loopback(re.sub(r":\d+$", "", host)):
        raise refusal(
            403, "foreign_host", "Without API keys the service answers only as localhost."
        )
    if headers.get("origin", f"http://{host}") != f"http://{host}":
        raise refusal(
            403, "foreign_origin", "Without API keys, other sites may not call the service."
        )


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()
