"""Jobs as workers see them: claim, renew, commit, and recover those whose worker is gone."""

from collections.abc import Callable
from typing import Any

from redis import Redis
from redis.client import Pipeline

from voxprior.schemas import Problem
from voxprior_store import blobs, keys
from voxprior_store.jobs import MESSAGE_CHECK_SECONDS, Jobs, save
from voxprior_store.queue import Queue
from voxprior_store.records import Blob, Job, new_id, now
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

    def claim(self, id: str) -> Job | None:
        """None if the message was a duplicate."""
        token = new_id()

        def take(pipe: Pipeline, job: Job | None) -> Job | None:
            if not job or job.status != "queued":
                return job if job and job.token == token else None
            pipe.multi()
            taken = {"status": "running", "attempts": job.attempts + 1, "token": token}
            return self._lease(pipe, job, **taken, started_at=now())

        return self._jobs.change(id, take)

    def renew(self, claim: Job, progress: float) -> None:
        self._holding(claim, lambda pipe, job: self._lease(_multi(pipe), job, progress=progress))

    def succeed(self, claim: Job, commit: Commit, outputs: dict[str, Blob]) -> None:
        def finish(pipe: Pipeline, job: Job) -> None:
            blobs.require_whole(pipe, outputs.values())
            self._jobs.end(pipe, job, "succeeded", result=commit(pipe), outputs=outputs, progress=1)

        self._holding(claim, finish)

    def fail(self, claim: Job, problem: Problem) -> None:
        self._holding(claim, lambda pipe, job: self._fail(_multi(pipe), job, problem))

    def crashed(self, claim: Job) -> None:
        self._holding(claim, lambda pipe, job: self._retry(_multi(pipe), job))
        self._queue.publish(claim.id)

    def hand_back(self, claim: Job, *, unprepared: bool = False) -> None:
        """For a worker that is shutting down, or lacks a speaker. It is no attempt."""
        self._holding(claim, lambda pipe, job: self._requeue(_multi(pipe), job, job.attempts - 1))
        (self._queue.prepare if unprepared else self._queue.publish)(claim.id)

    def enter_long_lane(self, claim: Job) -> bool:
        """Long jobs may fill all slots but one. If there is no room, the job is set aside."""

        def enter(pipe: Pipeline, job: Job) -> bool:
            pipe.watch(keys.LONG_RUNNING)
            ahead = self._redis.zlexcount(keys.LONG_WAITING, "-", f"({job.id}")
            room = self._long_room() > ahead or self._redis.sismember(keys.LONG_RUNNING, job.id)
            pipe.multi()
            if room:
                pipe.sadd(keys.LONG_RUNNING, job.id).zrem(keys.LONG_WAITING, job.id)
            else:
                self._requeue(pipe, job, job.attempts - 1)
                pipe.zadd(keys.LONG_WAITING, {job.id: 0})
            return bool(room)

        return bool(self._holding(claim, enter))

    def recover(self) -> None:
        """Requeue the jobs whose lease ran out, and publish those that have no message."""
        clock = self._jobs.clock()
        overdue = [id.decode() for id in self._redis.zrangebyscore(keys.ACTIVE, 0, clock)]
        aside = [id.decode() for id in self._redis.zrange(keys.LONG_WAITING, 0, -1)]
        room = self._long_room()
        due = (set(overdue) - set(aside[room:])) | set(aside[:room])
        waiting = self._queue.waiting_ids() if due else set()

        def review(pipe: Pipeline, job: Job | None) -> bool:
            if not job or job.finished:
                return False
            if job.status == "running" and (self._redis.zscore(keys.ACTIVE, job.id) or 0) > clock:
                return False
            pipe.multi()
            pipe.zadd(keys.ACTIVE, {job.id: clock + MESSAGE_CHECK_SECONDS})
            return job.status == "queued" or self._retry(pipe, job)

        for id in sorted(due - waiting):
            if self._jobs.change(id, review):
                self._queue.publish(id)
        if still_waiting := due & waiting:
            later = dict.fromkeys(still_waiting, clock + MESSAGE_CHECK_SECONDS)
            self._redis.zadd(keys.ACTIVE, later, xx=True, gt=True)

    def announce_slot(self, name: str) -> None:
        clock = self._jobs.clock()
        pipe = self._redis.pipeline().zremrangebyscore(keys.SLOTS, 0, clock)
        pipe.zadd(keys.SLOTS, {name: clock + SLOT_SECONDS}).execute()

    def retire_slot(self, name: str) -> None:
        self._redis.zrem(keys.SLOTS, name)

    def slots(self) -> list[str]:
        """The warm worker processes."""
        return [
            name.decode()
            for name in self._redis.zrangebyscore(keys.SLOTS, self._jobs.clock(), "+inf")
        ]

    def _long_room(self) -> int:
        return max(0, max(1, len(self.slots()) - 1) - self._redis.scard(keys.LONG_RUNNING))

    def _holding(self, claim: Job, step: Callable[[Pipeline, Job], object]) -> object:
        def fenced(pipe: Pipeline, job: Job | None) -> object:
            if not job or job.token != claim.token:
                raise ClaimLost
            return step(pipe, job)

        return self._jobs.change(claim.id, fenced)

    def _lease(self, pipe: Pipeline, job: Job, **changes: Any) -> Job:
        job = job.model_copy(update=changes)
        save(pipe, job)
        pipe.zadd(keys.ACTIVE, {job.id: self._jobs.clock() + self._settings.lease_seconds})
        return job

    def _requeue(self, pipe: Pipeline, job: Job, attempts: int) -> None:
        changes = {"status": "queued", "token": None, "progress": 0, "attempts": attempts}
        save(pipe, job.model_copy(update=changes))
        pipe.zadd(keys.ACTIVE, {job.id: self._jobs.clock() + MESSAGE_CHECK_SECONDS})
        pipe.srem(keys.LONG_RUNNING, job.id)

    def _retry(self, pipe: Pipeline, job: Job) -> bool:
        if job.attempts < MAX_ATTEMPTS:
            self._requeue(pipe, job, job.attempts)
        else:
            detail = f"The job's worker crashed or vanished {MAX_ATTEMPTS} times. See its log."
            self._fail(pipe, job, Problem.new(500, "job_crashed", detail))
        return job.attempts < MAX_ATTEMPTS

    def _fail(self, pipe: Pipeline, job: Job, problem: Problem) -> None:
        self._jobs.end(pipe, job, "failed", error=problem.model_copy(update={"job": job.id}))


def _multi(pipe: Pipeline) -> Pipeline:
    pipe.multi()
    return pipe
