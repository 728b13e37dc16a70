"""`?wait=`: any number of callers share one subscription, and none holds a thread."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from weakref import WeakValueDictionary

from redis import RedisError
from starlette.concurrency import run_in_threadpool

from voxprior_store.records import Job
from voxprior_store.store import Store

POLL_SECONDS = 2  # in case an announcement is lost


class Waiter:
    def __init__(self, store: Store, stopping: Callable[[], bool]) -> None:
        self._store, self._stopping = store, stopping
        self._events: WeakValueDictionary[str, asyncio.Event] = WeakValueDictionary()

    async def listen(self) -> None:
        while True:
            with suppress(RedisError, OSError):
                async for id in self._store.endings():
                    if event := self._events.pop(id, None):
                        event.set()
            await asyncio.sleep(0.5)

    async def wait(self, job: Job, seconds: float) -> Job:
        """The job once it ends or time runs out. It stays accepted even if Redis is away."""
        deadline = time.monotonic() + seconds
        while (
            not job.finished and not self._stopping() and (left := deadline - time.monotonic()) > 0
        ):
            ended = self._events.setdefault(job.id, asyncio.Event())
            job = await self._reread(job)  # it may have ended before the event was there
            if not job.finished:
                with suppress(TimeoutError):
                    await asyncio.wait_for(ended.wait(), min(left, POLL_SECONDS))
        return job if job.finished or not seconds else await self._reread(job)

    async def _reread(self, job: Job) -> Job:
        try:
            return await run_in_threadpool(self._store.jobs.get, job.tenant, job.id)
        except RedisError:
            return job
