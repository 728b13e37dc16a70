"""Runs the role under uvicorn: on its own port, or on connections that the API hands over."""

import asyncio
import socket
from pathlib import Path

import uvicorn
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

from voxprior.live.line import warm_up
from voxprior_service import handover
from voxprior_service.server import configure
from voxprior_store.settings import Settings
from voxprior_store.store import Store
from voxprior_streams.app import create_app

MAX_MESSAGE = 1 << 20  # bytes
UNREAD_BYTES = 1 << 17  # that may wait in the kernel for a client
STALL_SECONDS = 5


class Connection(WebSocketsSansIOProtocol):
    """Drops a client that stops reading. A close would wait for it to read the rest."""

    _stall: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self.transport.set_write_buffer_limits(0)
        own = transport.get_extra_info("socket")
        own.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, UNREAD_BYTES)

    def pause_writing(self) -> None:
        super().pause_writing()
        self._stall = self.loop.call_later(STALL_SECONDS, self.transport.abort)

    def resume_writing(self) -> None:
        super().resume_writing()
        if self._stall:
            self._stall.cancel()


class HandedOver(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, path: Path) -> None:
        super().__init__(config)
        self._path = path

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup([])
        self._taker = asyncio.create_task(
            handover.take(self._path, lambda: Connection(self.config, self.server_state, {}))
        )


def run_streams(settings: Settings) -> None:
    config = configure(
        settings,
        lambda: create_app(Store(settings)),
        ws=Connection,
        ws_max_size=MAX_MESSAGE,
        ws_per_message_deflate=False,
        ws_ping_interval=None,  # a reply would wait behind audio, and silence times out anyway
    )
    warm_up(1)
    warm_up(2)
    path = settings.stream_socket
    (HandedOver(config, path) if path else uvicorn.Server(config)).run()
