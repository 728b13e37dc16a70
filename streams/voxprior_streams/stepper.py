"""Advances all waiting streams together, a frame at a time."""

import asyncio

import numpy as np

from voxprior.live.line import Line, advance


class Stepper:
    """The event loop runs between frames, so a long message holds nobody up, and the streams
    that arrive during one frame share the next."""

    def __init__(self) -> None:
        self._waiting: dict[Line, asyncio.Future[None]] = {}

    async def process(self, line: Line, samples: np.ndarray) -> np.ndarray:
        line.put(samples)
        if line.has_frame:
            loop = asyncio.get_running_loop()
            if not self._waiting:
                loop.call_soon(self._step)
            self._waiting[line] = loop.create_future()
            await self._waiting[line]
        return line.take(len(samples))

    def _step(self) -> None:
        stepped, failure = {line: f for line, f in self._waiting.items() if not f.done()}, None
        try:
            advance(list(stepped))
        except Exception as error:  # they must hear of it, or they would wait for ever
            failure = error
        self._waiting = {}
        for line, done in stepped.items():
            if failure:
                done.set_exception(failure)
            elif line.has_frame:
                self._waiting[line] = done
            else:
                done.set_result(None)
        if self._waiting:
            asyncio.get_running_loop().call_soon(self._step)
