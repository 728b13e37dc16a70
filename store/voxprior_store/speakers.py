"""Speakers: their records and their kept speech."""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from redis import Redis
from redis.client import Pipeline

from voxprior.speakers.limits import MIN_SPEAKER_SECONDS
from voxprior_store import keys, ledger
from voxprior_store.aliases import DELETED, Aliases
from voxprior_store.errors import Conflict, NotFound
from voxprior_store.intake import require_pending
from voxprior_store.jobs import Jobs, update
from voxprior_store.parts import DerivedParts, Parts
from voxprior_store.records import Account, Enrolment, Job, Speaker


class Speakers:
    def __init__(self, redis: Redis, jobs: Jobs, parts: DerivedParts, aliases: Aliases) -> None:
        self._redis, self._jobs, self._parts, self._aliases = redis, jobs, parts, aliases

    def find(self, tenant: str, id: str) -> Speaker | None:
        data = self._redis.get(keys.speaker(tenant, id))
        return Speaker.model_validate_json(data) if data else None

    def get(self, tenant: str, id: str) -> Speaker:
        if not (speaker := self.find(tenant, id)):
            raise _not_enrolled(id)
        return speaker

    def require(self, tenant: str, ids: Sequence[str]) -> list[str]:
        """Their aliases."""
        aliases = self._aliases.hide(tenant, ids)
        if DELETED in aliases:
            raise _not_enrolled(ids[aliases.index(DELETED)])
        return aliases

    def check_new(self, enrolling: Job) -> None:
        (id,) = enrolling.speakers or []
        if enrolling.new_speaker and self.find(enrolling.tenant, id):
            raise _exists(id, "Choose another id, or add to them.")

    def count_for(self, job: Job) -> int:
        """Among how many the job chooses."""
        if job.speakers == []:
            return int(self._redis.zcard(keys.speakers(job.tenant)))
        return len(job.speakers or [])

    def in_order(
        self, tenant: str, after: str | None = None, search: str = ""
    ) -> Iterator[Speaker]:
        """Those whose id or name holds every word of `search`, whatever its case and accents."""
        words, batch = _folded(search).split(), 1000 if search else 100
        while ids := self._redis.zrangebylex(
            keys.speakers(tenant), f"({after}" if after else "-", "+", 0, batch
        ):
            found = self._redis.mget([keys.speaker(tenant, id.decode()) for id in ids])
            for speaker in map(Speaker.model_validate_json, filter(None, found)):
                text = _folded(f"{speaker.id} {speaker.name or ''}") if words else ""
                if all(word in text for word in words):
                    yield speaker
            after = ids[-1].decode()

    def tenants(self) -> list[str]:
        return [tenant.decode() for tenant in self._redis.smembers(keys.TENANTS)]

    def add(
        self,
        pipe: Pipeline,
        tenant: str,
        addition: Speaker,
        parts: Sequence[Parts],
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
        pipe.multi()
        self._attach(pipe, tenant, speaker, addition, parts)
        return speaker

    def put(self, tenant: str, speaker: Speaker, *, replace: bool) -> None:
        """Store an imported speaker."""

        def write(pipe: Pipeline, earlier: Speaker | None) -> None:
            if earlier and not replace:
                raise _exists(speaker.id, "Pass replace=true to overwrite.")
            require_pending(pipe, speaker.speech)
            pipe.multi()
            if earlier:
                self._detach(pipe, tenant, earlier)
            self._attach(pipe, tenant, speaker, speaker, [{}] * len(speaker.enrolments))

        self._change(tenant, speaker.id, write)

    def rename(self, tenant: str, id: str, name: str | None) -> Speaker:
        def write(pipe: Pipeline, speaker: Speaker | None) -> None:
            if speaker:
                speaker.name = name
                pipe.multi()
                pipe.set(keys.speaker(tenant, id), speaker.model_dump_json())

        if not (renamed := self._change(tenant, id, write)):
            raise _not_enrolled(id)
        return renamed

    def drop_enrolment(self, tenant: str, id: str, enrolment_id: str) -> None:
        def drop(pipe: Pipeline, speaker: Speaker | None) -> None:
            if not speaker:
                raise _not_enrolled(id)
            speaker.enrolments.remove(dropped := speaker.enrolment(enrolment_id))
            if speaker.speech_seconds < MIN_SPEAKER_SECONDS:
                raise Conflict(
                    "too_little_left" if speaker.enrolments else "last_enrolment",
                    f"That would leave {speaker.speech_seconds:.1f} s of speech, and a speaker "
                    f"needs {MIN_SPEAKER_SECONDS:g} s. Add more first, or delete the speaker.",
                )
            pipe.multi()
            self._detach(pipe, tenant, Speaker(id=id, enrolments=[dropped]))
            pipe.set(keys.speaker(tenant, id), speaker.model_dump_json())

        self._change(tenant, id, drop)

    def delete(self, tenant: str, id: str) -> None:
        """The jobs that enrol them lose their names. Pending ones would bring them back, so end."""
        pending: list[Job] = []

        def erase(pipe: Pipeline, speaker: Speaker | None) -> None:
            pipe.watch(index := keys.enrolling(tenant, id))
            ids = [job.decode() for job in pipe.zrange(index, 0, -1)]
            pipe.watch(index, *map(keys.job, ids))
            jobs = list(filter(None, map(self._jobs.find, ids)))
            pending[:] = [job for job in jobs if not job.finished]
            pipe.multi()
            for job in jobs:
                if job.finished:
                    update(pipe, job, **without_speaker(job))
                else:
                    self._jobs.end(pipe, job, "cancelled", **without_speaker(job))
            if speaker:
                self._detach(pipe, tenant, speaker)
                self._aliases.erase(pipe, tenant, id)
                pipe.delete(keys.speaker(tenant, id)).zrem(keys.speakers(tenant), id)

        if not self._change(tenant, id, erase) and not pending:
            raise _not_enrolled(id)

    def add_parts(self, tenant: str, id: str, enrolment: Enrolment, parts: Parts) -> None:
        """Nothing is written for an enrolment that was deleted meanwhile."""

        def write(pipe: Pipeline, speaker: Speaker | None) -> None:
            if speaker and enrolment in speaker.enrolments:
                pipe.multi()
                self._parts.write(pipe, tenant, f"{id}/{enrolment.id}", parts)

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

    def _attach(
        self, pipe: Pipeline, tenant: str, speaker: Speaker, added: Speaker, parts: Sequence[Parts]
    ) -> None:
        pipe.set(keys.speaker(tenant, speaker.id), speaker.model_dump_json())
        pipe.zadd(keys.speakers(tenant), {speaker.id: 0}).sadd(keys.TENANTS, tenant)
        self._aliases.give(pipe, tenant, speaker.id)
        ledger.keep(pipe, Account("speakers", tenant), added.speech)
        for field, derived in zip(added.fields, parts, strict=True):
            self._parts.write(pipe, tenant, field, derived)

    def _detach(self, pipe: Pipeline, tenant: str, dropped: Speaker) -> None:
        self._parts.erase(pipe, tenant, dropped.fields)
        ledger.erase(pipe, dropped.speech)


def without_speaker(enrolling: Job) -> dict[str, Any]:
    return {
        "speakers": None,
        "speaker_name": None,
        "audio": [upload.model_copy(update={"filename": None}) for upload in enrolling.audio],
        "result": enrolling.result
        and enrolling.result | {"id": DELETED, "name": None, "enrolments": []},
    }


def _folded(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _exists(id: str, cure: str) -> Conflict:
    return Conflict("speaker_exists", f"The speaker {id} exists. {cure}")


def _not_enrolled(id: str) -> NotFound:
    return NotFound("speaker_not_found", f"No speaker {id} is enrolled.")
