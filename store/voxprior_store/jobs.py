"""Jobs as their owners see them: submit, read, list, cancel, delete."""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from math import inf
from typing import Any

from redis import Redis
from redis.client import Pipeline

from voxprior.schemas import Status
from voxprior_store import keys, ledger, lines, metrics
from voxprior_store.aliases import Aliases
from voxprior_store.errors import Busy, Conflict, NotFound
from voxprior_store.intake import require_pending
from voxprior_store.queue import Queue
from voxprior_store.records import Job, clock, now
from voxprior_store.settings import Settings


class Jobs:
    def __init__(self, redis: Redis, queue: Queue, aliases: Aliases, settings: Settings) -> None:
        self._redis, self._queue, self._aliases, self._settings = redis, queue, aliases, settings

    def check_room(self, tenant: str) -> None:
        most, pipe = self._settings.max_queue, self._redis.pipeline(transaction=False)
        pipe.zcard(keys.jobs(tenant, "queued")).zcard(keys.jobs(tenant, "running"))
        if sum(pipe.execute()) >= most:
            raise Busy(
                "queue_full", f"Your queue is at its limit of {most} jobs. Try again shortly."
            )

    def submit(self, job: Job) -> Job:
        """Once this returns, the job will end. A repeated idempotency key gives the earlier job."""

        def create(pipe: Pipeline) -> Job:
            if earlier := self.repeated(job):
                return earlier
            self.check_room(job.tenant)
            require_pending(pipe, job.inputs)
            pipe.multi()
            enqueue(pipe, job)
            for key in _idempotency(job):
                pipe.set(key, job.id)
            return job

        watched = [keys.job(job.id), *_idempotency(job)]
        accepted: Job = self._redis.transaction(create, *watched, value_from_callable=True)
        if accepted is job:
            self._queue.announce_work()
        return accepted

    def repeated(self, job: Job) -> Job | None:
        """The job that was submitted with the same idempotency key, or by an unheard commit."""
        id = next(map(self._redis.get, _idempotency(job)), None)
        earlier = self.shown(id.decode() if id else job.id)
        if earlier and earlier.fingerprint != job.fingerprint:
            raise Conflict(
                "idempotency_key_reused",
                "This Idempotency-Key was first used with a different request. Use a new key.",
            )
        return earlier

    def find(self, id: str) -> Job | None:
        """As it is stored."""
        data = self._redis.get(keys.job(id))
        return Job.model_validate_json(data) if data else None

    def shown(self, id: str) -> Job | None:
        """With its speakers' ids, unless it has expired."""
        job = self.find(id)
        if not job or (job.expires_at and job.expires_at <= now()):
            return None
        job.result = self._aliases.shown(job.tenant, job.result)
        return job

    def get(self, tenant: str, id: str) -> Job:
        job = self.shown(id)
        if not job or job.tenant != tenant:
            raise NotFound("job_not_found", "There is no such job. It may have expired.")
        return job

    def newest_first(
        self,
        tenant: str,
        status: Status | None,
        kind: str | None,
        after: str | None,
        reference: str | None = None,
        source: str | None = None,
    ) -> Iterator[Job]:
        index = keys.jobs(tenant, status, kind)
        index = index if source is None else keys.sourced(tenant, source)
        index = index if reference is None else keys.referenced(tenant, reference)
        while ids := self._redis.zrevrangebylex(index, f"({after}" if after else "+", "-", 0, 100):
            found = (self.shown(id.decode()) for id in ids)
            yield from (
                job
                for job in filter(None, found)
                if status in (None, job.status)
                and kind in (None, job.kind)
                and source in (None, job.source)
            )
            after = ids[-1].decode()

    def counts(self) -> tuple[int, int]:
        """How many are queued, and how many running."""
        pipe = self._redis.pipeline().zcount(keys.ACTIVE, inf, inf).zcard(keys.ACTIVE)
        queued, unfinished = pipe.execute()
        return queued, unfinished - queued

    def cancel(self, tenant: str, id: str) -> Job:
        """A job that has already finished stays as it is."""

        def stop(pipe: Pipeline, job: Job | None) -> None:
            if job and job.tenant == tenant and not job.finished:
                pipe.multi()
                self.end(pipe, job, "cancelled")

        self.change(id, stop)
        return self.get(tenant, id)

    def delete(self, tenant: str, id: str) -> None:
        def erase(pipe: Pipeline, job: Job | None) -> None:
            if job:
                pipe.multi()
                _forget(pipe, job)
                for key in _idempotency(job):
                    pipe.delete(key)

        self.cancel(tenant, id)
        self.change(id, erase)

    def prolong(self, id: str) -> None:
        """Keep a finished job for as long as if it had ended now."""

        def renew(pipe: Pipeline, job: Job | None) -> None:
            if job and job.expires_at and job.expires_at > now():
                pipe.multi()
                self._keep(pipe, job, now())

        self.change(id, renew)

    def change[Outcome](self, id: str, step: Callable[[Pipeline, Job | None], Outcome]) -> Outcome:
        """Compare and set: `step` runs again if anybody else changes the job under it."""
        outcome: Outcome = self._redis.transaction(
            lambda pipe: step(pipe, self.find(id)), keys.job(id), value_from_callable=True
        )
        return outcome

    def end(self, pipe: Pipeline, job: Job, status: Status, **outcome: Any) -> None:
        """Queue the writes that finish a job. Its inputs go, and the rest shares one expiry."""
        ending = {"status": status, "finished_at": (finished := now()), "token": None}
        if (error := outcome.get("error")) and error.status in (429, 503) and job.idempotency_key:
            pipe.delete(*_idempotency(job))  # the failure will pass, so a retry is a new job
            outcome["idempotency_key"] = None
        ledger.erase(pipe, job.inputs + ([] if status == "succeeded" else job.room))
        job = self._keep(pipe, job, finished, room=[], **ending, **outcome)
        lines.leave(pipe, job)
        pipe.zrem(keys.ACTIVE, job.id).srem(keys.LONG_RUNNING, job.id)
        if job.webhook:
            pipe.zadd(keys.WEBHOOKS, {job.id: 0})
        metrics.count(pipe, job)
        pipe.publish(keys.ENDINGS, job.id)

    def _keep(self, pipe: Pipeline, job: Job, since: datetime, **changes: Any) -> Job:
        expires = since.replace(microsecond=0) + timedelta(seconds=self._settings.result_ttl + 1)
        job, until = update(pipe, job, expires_at=expires, **changes), int(expires.timestamp())
        ledger.keep(pipe, job.account, job.outputs.values(), until)
        for key in _idempotency(job):
            pipe.expireat(key, until)
        pipe.zadd(keys.ENDED, {f"{job.tenant}:{job.id}": until})
        return job

    def forget_expired(self) -> None:
        pipe = self._redis.pipeline()
        for entry in self._redis.zrangebyscore(keys.ENDED, 0, clock(self._redis), 0, 1000):
            tenant, id = entry.decode().split(":")
            pipe.zrem(keys.ENDED, entry).zrem(keys.jobs(tenant), id)
            if job := self.find(id):
                _forget(pipe, job)
        pipe.execute()


def enqueue(pipe: Pipeline, job: Job) -> None:
    save(pipe, job)
    ledger.keep(pipe, job.account, job.inputs)
    ledger.promise(pipe, job.account, job.room)
    lines.join(pipe, job)
    pipe.zadd(keys.ACTIVE, {job.id: inf})


def save(pipe: Pipeline, job: Job, indexed: frozenset[str] = frozenset()) -> None:
    pipe.set(keys.job(job.id), job.model_dump_json())
    for index in indexed - _indexes(job):
        pipe.zrem(index, job.id)
    for index in _indexes(job) - indexed:
        pipe.zadd(index, {job.id: 0})


def update(pipe: Pipeline, job: Job, **changes: Any) -> Job:
    save(pipe, changed := job.model_copy(update=changes), _indexes(job))
    return changed


def _forget(pipe: Pipeline, job: Job) -> None:
    ledger.erase(pipe, job.outputs.values())
    pipe.delete(keys.job(job.id)).zrem(keys.ENDED, f"{job.tenant}:{job.id}")
    for index in _indexes(job):
        pipe.zrem(index, job.id)


def _indexes(job: Job) -> frozenset[str]:
    """One for each way of listing it."""
    found = [keys.jobs(job.tenant, s, k) for s in (None, job.status) for k in (None, job.kind)]
    found += [] if job.reference is None else [keys.referenced(job.tenant, job.reference)]
    found += [keys.sourced(job.tenant, job.source)] if job.source else []
    enrolled = job.speakers if job.kind == "enrol" else None
    return frozenset(found + [keys.enrolling(job.tenant, id) for id in enrolled or []])


def _idempotency(job: Job) -> list[str]:
    return [keys.idempotency(job.tenant, job.idempotency_key)] if job.idempotency_key else []
