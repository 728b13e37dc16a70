"""One WebSocket, from its first message to its close."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Literal

import numpy as np
from redis import RedisError
from starlette.websockets import WebSocket, WebSocketDisconnect

from voxprior.errors import InvalidInput, VoxpriorError
from voxprior.live import pcm
from voxprior.live.events import Event, Speaker
from voxprior.live.line import Line
from voxprior.live.naming import Question
from voxprior.options import StreamOptions
from voxprior.results import Record
from voxprior.schemas import Problem
from voxprior_service.problems import describe
from voxprior_streams.stepper import Stepper

type Answer = Callable[[Question], Awaitable[Speaker | None]]


class Failure(Record):
    type: Literal["error"] = "error"
    code: str
    detail: str

    @classmethod
    def of(cls, problem: Problem) -> Failure:
        return cls(code=problem.code, detail=problem.detail)


class Call:
    def __init__(
        self, socket: WebSocket, options: StreamOptions, stepper: Stepper, answer: Answer | None
    ) -> None:
        self._socket, self._stepper, self._answer = socket, stepper, answer
        self._events: list[Event | Failure] = []
        self._line = Line(options, self._events.append, self._ask if answer else None)
        self._naming: asyncio.Task[None] | None = None
        self._next: Question | None = None

    async def run(self, idle_seconds: float) -> None:
        decoder = pcm.Decoder()
        try:
            while (data := await self._receive(idle_seconds)) is not None:
                await self._reply(await self._stepper.process(self._line, decoder.decode(data)))
            last = await self._stepper.process(self._line, np.zeros(self._line.delay))
            if self._naming:
                await self._naming
            self._line.close()
            await self._reply(last)
        finally:
            if self._naming:
                self._naming.cancel()

    async def _receive(self, idle_seconds: float) -> bytes | None:
        """None at the end. An empty message is no sign of life."""
        with suppress(TimeoutError):
            async with asyncio.timeout(idle_seconds):
                while (message := await self._socket.receive()).get("bytes") == b"":
                    pass
            if message["type"] == "websocket.disconnect":
                raise WebSocketDisconnect
            if message.get("text", "end") not in ("end", None):
                raise InvalidInput("invalid_message", "Send samples as binary, or the text `end`.")
            return message.get("bytes")
        raise InvalidInput("stream_idle", f"No audio came for {idle_seconds:g} s.")

    async def _reply(self, samples: np.ndarray) -> None:
        await self._socket.send_bytes(pcm.encode(samples))
        while self._events:
            await self._socket.send_text(self._events.pop(0).model_dump_json())

    def _ask(self, question: Question) -> None:
        """While one is being answered, only the latest waits."""
        self._next = question
        if not self._naming or self._naming.done():
            self._naming = asyncio.create_task(self._name())

    async def _name(self) -> None:
        while self._answer and (question := self._next):
            self._next = None
            try:
                answer = await self._answer(question)
            except (VoxpriorError, RedisError) as error:  # the audio goes on without names
                self._events.append(Failure.of(describe(error)))
            else:
                if answer and self._line.listener.is_news(question, answer):
                    self._events.append(answer)
