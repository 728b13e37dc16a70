"""Passes a WebSocket's connection from the API's process to that of the streams.

So both share a port, and no audio goes through the API, where uploads could hold it up.
"""

import asyncio
import os
import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from voxprior.schemas import Problem
from voxprior_service import problems

PIECE = 1 << 16
PATIENCE = 1  # second


def giver(path: Path | None) -> type[asyncio.Protocol]:
    """What uvicorn gives a connection, and then its request, when that asks for a WebSocket."""

    class Giver(asyncio.Protocol):
        def __init__(self, **_: Any) -> None:
            pass

        def connection_made(self, transport: asyncio.BaseTransport) -> None:
            self._transport = cast(asyncio.Transport, transport)

        def data_received(self, request: bytes) -> None:
            descriptor = self._transport.get_extra_info("socket").fileno()
            try:
                with socket.socket(socket.AF_UNIX) as channel:
                    channel.setblocking(False)
                    channel.connect(str(path or os.devnull))
                    socket.send_fds(channel, [request], [descriptor])
            except OSError:
                self._transport.write(_refusal())
            self._transport.close()

    return Giver


async def take(path: Path, protocol: Callable[[], asyncio.Protocol]) -> None:
    loop = asyncio.get_running_loop()
    path.unlink(missing_ok=True)
    with socket.create_server(str(path), family=socket.AF_UNIX, backlog=1024) as listener:
        path.chmod(0o600)
        listener.setblocking(False)
        while True:
            with suppress(OSError):
                if given := await asyncio.to_thread(_read, (await loop.sock_accept(listener))[0]):
                    _, taker = await loop.connect_accepted_socket(protocol, given[0])
                    taker.data_received(given[1])


def _read(channel: socket.socket) -> tuple[socket.socket, bytes] | None:
    with channel:
        channel.settimeout(PATIENCE)
        request, descriptors, *_ = socket.recv_fds(channel, PIECE, 1)
        if not descriptors:  # somebody has only looked whether we listen
            return None
        return socket.socket(fileno=descriptors[0]), request + channel.makefile("rb").read()


def _refusal() -> bytes:
    detail = "No process serves streams here. Run `voxprior streams`, or try again shortly."
    reply = problems.respond(
        Problem.new(503, "streams_unavailable", detail), {"Connection": "close"}
    )
    headers = b"".join(b"%b: %b\r\n" % header for header in reply.raw_headers)
    return b"HTTP/1.1 503 Service Unavailable\r\n%b\r\n%b" % (headers, bytes(reply.body))
