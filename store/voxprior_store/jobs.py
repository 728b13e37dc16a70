"""Jobs as their owners see them: submit, read, list, cancel, delete."""

from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import Any, TypeVar

from redis import Redis
from redis.client import Pipeline

from voxprior.schemas import Status
from voxprior_store import blobs, keys, metrics
from voxprior_store.errors import Busy, Conflict, NotFound
from voxprior_store.queue import Queue
from voxprior_store.records import Job, now
from voxprior_store.settings import Settings

MESSAGE_CHECK_SECONDS = 5  # how often a queued job's message is looked for
Outcome = TypeVar("Outcome")


class Jobs:
    def __init__(self, redis: Redis, queue: Queue, settings: Settings) -> None:
        self._redis, self._queue, self._settings = redis, queue, settings

    def clock(self) -> float:
        """Redis's, which is the one clock that all workers share."""
        seconds, microseconds = self._redis.time()
        return seconds + microseconds / 1e6

    def check_room(self) -> None:
        if self._redis.zcard(keys.ACTIVE) >= self._settings.max_queue:
            detail = (
                f"The queue is at its limit of {self._settings.max_queue} jobs. Try again shortly."
            )
            raise Busy("queue_full", detail)

    def submit(self, job: Job) -> Job:
        """Once this returns, the job will end. A repeated idempotency key gives the earlier job."""

        def create(pipe: Pipeline) -> Job:
            if earlier := self.repeated(job):
                return earlier
            self.check_room()
            blobs.require_whole(pipe, job.inputs)
            due = self.clock() + MESSAGE_CHECK_SECONDS
            pipe.multi()
            save(pipe, job)
            blobs.keep(pipe, job.inputs)
            pipe.zadd(keys.ACTIVE, {job.id: due}).zadd(keys.jobs(job.tenant), {job.id: 0})
            for key in _idempotency(job):
                pipe.set(key, job.id)
            return job

        watched = [keys.job(job.id), *_idempotency(job)]
        accepted: Job = self._redis.transaction(create, *watched, value_from_callable=True)
        if accepted is job:
            self._queue.publish(job.id)
        return accepted

    def repeated(self, job: Job) -> Job | None:
        """The job that was submitted with the same idempotency key, or by an unheard commit."""
        id = next(map(self._redis.get, _idempotency(job)), None)
        earlier = self.find(id.decode() if id else job.id)
        if earlier and earlier.fingerprint != job.fingerprint:
            raise Conflict(
                "idempotency_key_reused",
                "This Idempotency-Key was first used with a different request. Use a new key.",
            )
        return earlier

    def find(self, id: str) -> Job | None:
        data = self._redis.get(keys.job(id))
        return Job.model_validate_json(data) if data else None

    def get(self, tenant: str, id: str) -> Job:
        job = self.find(id)
        if not job or job.tenant != tenant:
            raise NotFound("job_not_found", "There is no such job. It may have expired.")
        return job

    def newest_first(self, tenant: str, after: str | None = None) -> Iterator[Job]:
        while ids := self._redis.zrevrangebylex(
            keys.jobs(tenant), f"({after}" if after else "+", "-", 0, 100
        ):
            yield from self._existing(ids)
            after = ids[-1].decode()

    def unfinished(self) -> list[Job]:
        return self._existing(self._redis.zrange(keys.ACTIVE, 0, -1))

    def cancel(self, tenant: str, id: str) -> Job:
        """A job that has already finished stays as it is."""

        def stop(pipe: Pipeline, job: Job | None) -> None:
            if job and job.tenant == tenant and not job.finished:
                pipe.multi()
                self.end(pipe, job, "cancelled")

        self.change(id, stop)
        return self.get(tenant, id)

    def delete(self, tenant: str, id: str) -> None:
        job = self.cancel(tenant, id)
        pipe = self._redis.pipeline()
        blobs.erase(pipe, job.outputs.values())
        pipe.delete(keys.job(id), *_idempotency(job))
        pipe.zrem(keys.jobs(tenant), id).zrem(keys.ENDED, f"{tenant}:{id}").execute()

    def change(self, id: str, step: Callable[[Pipeline, Job | None], Outcome]) -> Outcome:
        """Compare and set: `step` runs again if anybody else changes the job under it."""
        outcome: Outcome = self._redis.transaction(
            lambda pipe: step(pipe, self.find(id)), keys.job(id), value_from_callable=True
        )
        return outcome

    def end(self, pipe: Pipeline, job: Job, status: Status, **outcome: Any) -> None:
        """Queue the writes that finish a job. Its inputs go, and the rest shares one expiry."""
        finished = now()
        expires = finished.replace(microsecond=0) + timedelta(seconds=self._settings.result_ttl + 1)
        ending = {"status": status, "finished_at": finished, "expires_at": expires, "token": None}
        job, until = job.model_copy(update=ending | outcome), int(expires.timestamp())
        if job.error and job.error.status in (429, 503) and job.idempotency_key:
            pipe.delete(*_idempotency(job))  # the failure will pass, so a retry is a new job
            job.idempotency_key = None
        save(pipe, job)
        blobs.erase(pipe, job.inputs)
        blobs.keep(pipe, job.outputs.values(), until)
        for key in (keys.job(job.id), *_idempotency(job)):
            pipe.expireat(key, until)
        pipe.zrem(keys.ACTIVE, job.id).zrem(keys.LONG_WAITING, job.id)
        pipe.srem(keys.LONG_RUNNING, job.id)
        pipe.zadd(keys.ENDED, {f"{job.tenant}:{job.id}": until})
        if job.webhook:
            pipe.zadd(keys.WEBHOOKS, {job.id: 0})
        metrics.count(pipe, job)
        pipe.publish(keys.ENDINGS, job.id)

    def forget_expired(self) -> None:
        for entry in self._redis.zrangebyscore(keys.ENDED, 0, self.clock(), 0, 1000):
            tenant, id = entry.decode().split(":")
            self._redis.pipeline().zrem(keys.jobs(tenant), id).zrem(keys.ENDED, entry).execute()

    def _existing(self, ids: list[bytes]) -> list[Job]:
        found = self._redis.mget([keys.job(id.decode()) for id in ids]) if ids else []
        return [Job.model_validate_json(data) for data in found if data]


def save(pipe: Pipeline, job: Job) -> None:
    pipe.set(keys.job(job.id), job.model_dump_json())


def _idempotency(job: Job) -> list[str]:
    return [keys.idempotency(job.tenant, job.idempotency_key)] if job.idempotency_key else []
