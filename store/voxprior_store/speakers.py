"""Speakers: their records, their kept speech, and the models derived from each enrolment."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from redis import Redis
from redis.client import Pipeline

from voxprior_store import blobs, keys
from voxprior_store.errors import Conflict, NotFound
from voxprior_store.jobs import Jobs
from voxprior_store.records import Enrolment, Speaker, new_id


class Derived(NamedTuple):
    """Opaque to the store. Empty until a worker has derived it."""

    voiceprint: bytes = b""
    voice: bytes = b""


class Speakers:
    def __init__(self, redis: Redis, jobs: Jobs) -> None:
        self._redis, self._jobs = redis, jobs

    def find(self, tenant: str, id: str) -> Speaker | None:
        data = self._redis.get(keys.speaker(tenant, id))
        return Speaker.model_validate_json(data) if data else None

    def get(self, tenant: str, id: str) -> Speaker:
        if not (speaker := self.find(tenant, id)):
            raise _not_enrolled(id)
        return speaker

    def require(self, tenant: str, ids: Sequence[str]) -> None:
        scores = self._redis.zmscore(keys.speakers(tenant), list(ids))
        for id, score in zip(ids, scores, strict=True):
            if score is None:
                raise _not_enrolled(id)

    def in_order(self, tenant: str, after: str | None = None) -> Iterator[Speaker]:
        while ids := self._redis.zrangebylex(
            keys.speakers(tenant), f"({after}" if after else "-", "+", 0, 100
        ):
            found = self._redis.mget([keys.speaker(tenant, id.decode()) for id in ids])
            yield from (Speaker.model_validate_json(data) for data in found if data)
            after = ids[-1].decode()

    def tenants(self) -> list[str]:
        return [tenant.decode() for tenant in self._redis.smembers(keys.TENANTS)]

    def add(
        self,
        pipe: Pipeline,
        tenant: str,
        addition: Speaker,
        derived: Sequence[Derived],
        check: Callable[[Speaker], None],
    ) -> Speaker:
        """Add enrolments within a job's transaction, so that they count exactly once."""
        pipe.watch(keys.speaker(tenant, addition.id))
        earlier = self.find(tenant, addition.id) or Speaker(id=addition.id)
        enrolments = [*earlier.enrolments, *addition.enrolments]
        speaker = earlier.model_copy(
            update={"enrolments": enrolments, "name": addition.name or earlier.name}
        )
        check(speaker)
        blobs.require_whole(pipe, [enrolment.speech for enrolment in addition.enrolments])
        pipe.multi()
        _attach(pipe, tenant, speaker, addition.enrolments, derived)
        return speaker

    def put(self, tenant: str, speaker: Speaker, *, replace: bool) -> None:
        """Store an imported speaker."""

        def write(pipe: Pipeline, earlier: Speaker | None) -> None:
            if earlier and not replace:
                detail = f"The speaker {speaker.id} exists. Pass replace=true to overwrite."
                raise Conflict("speaker_exists", detail)
            blobs.require_whole(pipe, [enrolment.speech for enrolment in speaker.enrolments])
            pipe.multi()
            if earlier:
                _detach(pipe, tenant, earlier, earlier.enrolments)
            _attach(
                pipe, tenant, speaker, speaker.enrolments, [Derived()] * len(speaker.enrolments)
            )

        self._change(tenant, speaker.id, write)

    def drop_enrolment(self, tenant: str, id: str, enrolment_id: str) -> None:
        def drop(pipe: Pipeline, speaker: Speaker | None) -> None:
            if not speaker:
                raise _not_enrolled(id)
            dropped = [e for e in speaker.enrolments if e.id == enrolment_id]
            if not dropped:
                raise NotFound("enrolment_not_found", f"The speaker {id} has no such enrolment.")
            if len(speaker.enrolments) == 1:
                raise Conflict(
                    "last_enrolment",
                    "It is the only enrolment. Add another first, or delete the speaker.",
                )
            speaker.enrolments.remove(dropped[0])
            pipe.multi()
            _detach(pipe, tenant, speaker, dropped)
            pipe.set(keys.speaker(tenant, id), speaker.model_dump_json())

        self._change(tenant, id, drop)

    def delete(self, tenant: str, id: str) -> None:
        """Pending enrolments are cancelled first, or one could bring the speaker back."""
        pending = [
            job
            for job in self._jobs.unfinished()
            if (job.tenant, job.kind, job.speakers) == (tenant, "enrol", [id])
        ]
        for job in pending:
            self._jobs.cancel(tenant, job.id)

        def erase(pipe: Pipeline, speaker: Speaker | None) -> None:
            if speaker:
                pipe.multi()
                _detach(pipe, tenant, speaker, speaker.enrolments)
                pipe.delete(keys.speaker(tenant, id)).zrem(keys.speakers(tenant), id)

        if not self._change(tenant, id, erase) and not pending:
            raise _not_enrolled(id)

    def revision(self, tenant: str) -> object:
        """Changes with every change to a tenant's voiceprints."""
        return self._redis.get(keys.revision(tenant))

    def voiceprints(self, tenant: str) -> dict[tuple[str, ...], bytes]:
        """By speaker and enrolment."""
        stored = self._redis.hgetall(keys.voiceprints(tenant))
        return {tuple(field.decode().split("/")): value for field, value in stored.items()}

    def voice(self, tenant: str, id: str, enrolment_id: str) -> bytes:
        return self._redis.hget(keys.voices(tenant), f"{id}/{enrolment_id}") or b""

    def replace_derived(self, tenant: str, id: str, enrolment: Enrolment, derived: Derived) -> None:
        """Nothing is written for an enrolment that was deleted meanwhile."""

        def write(pipe: Pipeline, speaker: Speaker | None) -> None:
            if speaker and enrolment in speaker.enrolments:
                pipe.multi()
                _write_derived(pipe, tenant, f"{id}/{enrolment.id}", derived)

        self._change(tenant, id, write)

    def _change(
        self, tenant: str, id: str, step: Callable[[Pipeline, Speaker | None], None]
    ) -> Speaker | None:
        def attempt(pipe: Pipeline) -> Speaker | None:
            step(pipe, speaker := self.find(tenant, id))
            return speaker

        found: Speaker | None = self._redis.transaction(
            attempt, keys.speaker(tenant, id), value_from_callable=True
        )
        return found


def _not_enrolled(id: str) -> NotFound:
    return NotFound("speaker_not_found", f"No speaker {id} is enrolled.")


def _attach(
    pipe: Pipeline,
    tenant: str,
    speaker: Speaker,
    added: Sequence[Enrolment],
    derived: Sequence[Derived],
) -> None:
    pipe.set(keys.speaker(tenant, speaker.id), speaker.model_dump_json())
    pipe.zadd(keys.speakers(tenant), {speaker.id: 0}).sadd(keys.TENANTS, tenant)
    blobs.keep(pipe, [enrolment.speech for enrolment in added])
    for enrolment, models in zip(added, derived, strict=True):
        _write_derived(pipe, tenant, f"{speaker.id}/{enrolment.id}", models)


def _detach(pipe: Pipeline, tenant: str, speaker: Speaker, dropped: Sequence[Enrolment]) -> None:
    fields = [f"{speaker.id}/{enrolment.id}" for enrolment in dropped]
    pipe.hdel(keys.voices(tenant), *fields).hdel(keys.voiceprints(tenant), *fields)
    pipe.set(keys.revision(tenant), new_id())
    blobs.erase(pipe, [enrolment.speech for enrolment in dropped])


def _write_derived(pipe: Pipeline, tenant: str, field: str, derived: Derived) -> None:
    pipe.hset(keys.voices(tenant), field, derived.voice)
    pipe.hset(keys.voiceprints(tenant), field, derived.voiceprint)
    pipe.set(keys.revision(tenant), new_id())
