"""Jobs as workers see them: claim, renew, commit, and recover those whose worker is gone."""

from collections.abc import Callable
from functools import partial
from math import inf
from typing import Any

from redis import Redis
from redis.client import Pipeline

from voxprior.schemas import Problem
from voxprior_store import keys, ledger, lines
from voxprior_store.jobs import Jobs, update
from voxprior_store.queue import Queue
from voxprior_store.records import Blob, Job, clock, new_id, now
from voxprior_store.settings import Settings

MAX_ATTEMPTS = 3
SLOT_SECONDS = 6
# Runs inside a job's transaction: reads, calls `multi`, queues its writes, and gives the result.
Commit = Callable[[Pipeline], dict[str, Any]]


class ClaimLost(Exception):
    """The job was cancelled, deleted or given to another worker."""


class Claims:
    def __init__(self, redis: Redis, jobs: Jobs, queue: Queue, settings: Settings) -> None:
        self._redis, self._jobs, self._queue, self._settings = redis, jobs, queue, settings

    def claim(self) -> Job | None:
        """The next job in turn, if any may start."""
        token = new_id()

        def take(line: str, id: str, pipe: Pipeline, job: Job | None) -> Job | None:
            if job and job.token == token:  # the commit went through unheard
                return job
            if job and job.long and not self._long_room(pipe):
                return None
            pipe.multi()
            pipe.zrem(line, id)
            if not job or job.status != "queued":
                return None
            pipe.zadd(keys.TURNS, {line: clock(self._redis)})
            taken = {"status": "running", "attempts": job.attempts + 1, "token": token}
            return self._lease(pipe, job, **taken, started_at=now())

        while found := self._next():
            if job := self._jobs.change(found[1], partial(take, *found)):
                return job
        return None

    def renew(self, claim: Job, progress: float) -> None:
        self._holding(claim, lambda pipe, job: self._lease(_multi(pipe), job, progress=progress))

    def resize_room(self, claim: Job) -> None:
        def resize(pipe: Pipeline, job: Job) -> None:
            ledger.promise(_multi(pipe), job.account, claim.room)
            update(pipe, job, room=claim.room)

        self._holding(claim, resize)

    def succeed(self, claim: Job, commit: Commit, outputs: dict[str, Blob]) -> None:
        def finish(pipe: Pipeline, job: Job) -> None:
            self._jobs.end(pipe, job, "succeeded", result=commit(pipe), outputs=outputs, progress=1)

        self._holding(claim, finish)

    def fail(self, claim: Job, problem: Problem) -> None:
        self._holding(claim, lambda pipe, job: self._fail(_multi(pipe), job, problem))

    def crashed(self, claim: Job) -> None:
        self._holding(claim, lambda pipe, job: self._retry(_multi(pipe), job))

    def hand_back(self, claim: Job, *, last: bool = False) -> None:
        """To its place in the line, or to the end. It is no attempt."""
        place = clock(self._redis) if last else 0
        self._holding(claim, lambda pipe, job: _requeue(_multi(pipe), job, job.attempts - 1, place))

    def enter_long_lane(self, claim: Job) -> bool:
        """For a job that proves longer than it said. If there is no room, it goes back in line."""

        def enter(pipe: Pipeline, job: Job) -> bool:
            room, job.long = job.long or self._long_room(pipe) > 0, True
            pipe.multi()
            self._lease(pipe, job) if room else _requeue(pipe, job, job.attempts - 1)
            return room

        return bool(self._holding(claim, enter))

    def recover(self) -> None:
        """Requeue the jobs whose lease ran out."""
        time = clock(self._redis)

        def review(pipe: Pipeline, job: Job | None) -> None:
            if job and not job.finished and self._redis.zscore(keys.ACTIVE, job.id) <= time:
                self._retry(_multi(pipe), job)

        for id in self._redis.zrangebyscore(keys.ACTIVE, 0, time):
            self._jobs.change(id.decode(), review)

    def announce_waiting(self) -> None:
        """Make up for messages that went astray, or came while their job could not start."""
        short, long = lines.lengths(self._redis)
        for _ in range(short + (long and min(long, self._long_room())) - self._queue.length()):
            self._queue.announce_work()

    def announce_slot(self, name: str) -> None:
        time = clock(self._redis)
        pipe = self._redis.pipeline().zremrangebyscore(keys.SLOTS, 0, time)
        pipe.zadd(keys.SLOTS, {name: time + SLOT_SECONDS}).execute()

    def retire_slot(self, name: str) -> None:
        self._redis.zrem(keys.SLOTS, name)

    def slots(self) -> list[str]:
        """The warm worker processes."""
        names = self._redis.zrangebyscore(keys.SLOTS, clock(self._redis), inf)
        return [name.decode() for name in names]

    def _next(self) -> tuple[str, str] | None:
        found = lines.first(self._redis, long_too=True)
        if found and found[0].startswith(lines.LONG) and not self._long_room():
            return lines.first(self._redis, long_too=False)
        return found

    def _long_room(self, transaction: Pipeline | None = None) -> int:
        """Long jobs may fill all slots but one."""
        if transaction is not None:
            transaction.watch(keys.LONG_RUNNING)
        running = self._redis.scard(keys.LONG_RUNNING)
        return max(0, max(1, len(self.slots()) - 1) - running)

    def _holding(self, claim: Job, step: Callable[[Pipeline, Job], object]) -> object:
        def fenced(pipe: Pipeline, job: Job | None) -> object:
            if not job or job.token != claim.token:
                raise ClaimLost
            return step(pipe, job)

        return self._jobs.change(claim.id, fenced)

    def _lease(self, pipe: Pipeline, job: Job, **changes: Any) -> Job:
        pipe.zadd(keys.ACTIVE, {job.id: clock(self._redis) + self._settings.lease_seconds})
        if job.long:
            pipe.sadd(keys.LONG_RUNNING, job.id)
        return update(pipe, job, **changes)

    def _retry(self, pipe: Pipeline, job: Job) -> None:
        if job.attempts < MAX_ATTEMPTS:
            _requeue(pipe, job, job.attempts)
        else:
            detail = f"The job's worker crashed or vanished {MAX_ATTEMPTS} times. See its log."
            self._fail(pipe, job, Problem.new(500, "job_crashed", detail))

    def _fail(self, pipe: Pipeline, job: Job, problem: Problem) -> None:
        self._jobs.end(pipe, job, "failed", error=problem.model_copy(update={"job": job.id}))


def _requeue(pipe: Pipeline, job: Job, attempts: int, place: float = 0) -> None:
    """Its room moves to new files, as the last attempt's may be half written, or still written."""
    room = [Blob(size=blob.size) for blob in job.room]
    ledger.erase(pipe, job.room)
    ledger.promise(pipe, job.account, room)
    update(pipe, job, status="queued", token=None, progress=0, attempts=attempts, room=room)
    lines.join(pipe, job, place)
    pipe.zadd(keys.ACTIVE, {job.id: inf}).srem(keys.LONG_RUNNING, job.id)


def _multi(pipe: Pipeline) -> Pipeline:
    pipe.multi()
    return pipe
