"""`/v1/stream`: who may open one, with which options, and how it closes."""

import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from fastapi import FastAPI
from redis import RedisError
from starlette.datastructures import QueryParams
from starlette.status import (
    WS_1008_POLICY_VIOLATION,
    WS_1011_INTERNAL_ERROR,
    WS_1013_TRY_AGAIN_LATER,
)
from starlette.websockets import WebSocket, WebSocketDisconnect

from voxprior.errors import InvalidInput, VoxpriorError
from voxprior.jobs.choices import AnyNamed
from voxprior.options import StreamOptions, parse
from voxprior_service import problems
from voxprior_service.guard import SUBPROTOCOL, Guard
from voxprior_service.routes.operations import health
from voxprior_store.errors import Busy
from voxprior_store.store import Store
from voxprior_streams.call import Call, Failure
from voxprior_streams.namer import Namer
from voxprior_streams.stepper import Stepper

log = logging.getLogger("voxprior.streams")
CLOSE_CODES = {
    429: WS_1013_TRY_AGAIN_LATER,
    503: WS_1013_TRY_AGAIN_LATER,
    500: WS_1011_INTERNAL_ERROR,
}


class Query(StreamOptions, AnyNamed):
    @classmethod
    def of(cls, given: QueryParams) -> Query:
        for name in given:
            if name != "candidates" and len(given.getlist(name)) > 1:
                raise InvalidInput("invalid_option", f"{name}: it may be given only once.")
        return parse(cls, dict(given) | {"candidates": given.getlist("candidates")})


class Switchboard:
    def __init__(self, store: Store) -> None:
        self._settings, self._stepper, self._namer = store.settings, Stepper(), Namer(store)
        self._open: Counter[str] = Counter()

    async def stream(self, socket: WebSocket) -> None:
        """It is accepted first, as a browser cannot read why a handshake was refused."""
        with suppress(WebSocketDisconnect):
            await socket.accept(SUBPROTOCOL if SUBPROTOCOL in socket["subprotocols"] else None)
            try:
                await self._serve(socket, socket.state.tenant)
            except WebSocketDisconnect:
                return
            except Exception as error:
                if not isinstance(error, VoxpriorError | RedisError):
                    log.exception("A stream failed")
                problem = problems.describe(error)
                await socket.send_text(Failure.of(problem).model_dump_json())
                code = CLOSE_CODES.get(problem.status, WS_1008_POLICY_VIOLATION)
                await socket.close(code, problem.code)
            else:
                await socket.close(reason="end")

    async def _serve(self, socket: WebSocket, tenant: str) -> None:
        query, answer = Query.of(socket.query_params), None
        with self._place(tenant):
            if (names := query.speaker_ids()) is not None:
                await self._namer.check(tenant, names)
                answer = partial(self._namer.answer, tenant=tenant, names=names)
            await Call(socket, query, self._stepper, answer).run(self._settings.stream_timeout)

    @contextmanager
    def _place(self, tenant: str) -> Iterator[None]:
        for count, most in [
            (self._open.total(), self._settings.max_streams),
            (self._open[tenant], self._settings.tenant_max_streams),
        ]:
            if most and count >= most:
                raise Busy("too_many_streams", f"The limit of {most} streams is reached.")
        self._open[tenant] += 1
        try:
            yield
        finally:
            self._open[tenant] -= 1


def create_app(store: Store) -> FastAPI:
    app = FastAPI(openapi_url=None, redirect_slashes=False, root_path=store.settings.prefix)
    app.router.add_websocket_route("/v1/stream", Switchboard(store).stream)
    app.get("/healthz")(health)
    problems.install(app)
    app.add_middleware(Guard, store=store)
    return app
