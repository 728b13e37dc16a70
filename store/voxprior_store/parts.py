"""What models derive from each enrolment, kept apart by the version of the model.

So workers of two releases can serve side by side, and neither undoes the other's work.
"""

from collections.abc import Mapping, Sequence

from redis import Redis
from redis.client import Pipeline

from voxprior_store import keys
from voxprior_store.records import clock, new_id

UNUSED_SECONDS = 7 * 24 * 3600  # after which a version is forgotten
Parts = Mapping[str, bytes]  # of one enrolment, by version; opaque to the store


class DerivedParts:
    """An enrolment is named by its field, `speaker/enrolment`."""

    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def revisions(self, tenants: Sequence[str]) -> dict[str, object]:
        """Each changes with every change to its tenant's enrolments or their parts."""
        found = self._redis.mget(map(keys.revision, tenants)) if tenants else []
        return dict(zip(tenants, found, strict=True))

    def read(
        self, tenant: str, versions: Sequence[str], fields: Sequence[str] | None = None
    ) -> dict[str, list[bytes | None]]:
        """The parts of those enrolments, or of all, at one moment. None is not derived yet."""
        pipe, names = self._redis.pipeline(), [keys.parts(tenant, version) for version in versions]
        if fields is not None:
            for name in names:
                pipe.hmget(name, fields)
            return dict(zip(fields, map(list, zip(*pipe.execute(), strict=True)), strict=True))
        pipe.hkeys(keys.enrolments(tenant))
        for name in names:
            pipe.hgetall(name)
        listed, *stored = pipe.execute()
        return {field.decode(): [parts.get(field) for parts in stored] for field in sorted(listed)}

    def missing(self, tenant: str, versions: Sequence[str]) -> list[str]:
        listed = set(self._redis.hkeys(keys.enrolments(tenant)))
        whole = listed.intersection(*(self._redis.hkeys(keys.parts(tenant, v)) for v in versions))
        return [field.decode() for field in listed - whole]

    def versions(self) -> list[str]:
        return [version.decode() for version in self._redis.zrange(keys.VERSIONS, 0, -1)]

    def write(self, pipe: Pipeline, tenant: str, field: str, parts: Parts) -> None:
        pipe.hset(keys.enrolments(tenant), field, b"")
        for version, part in parts.items():
            pipe.hset(keys.parts(tenant, version), field, part)
            pipe.zadd(keys.VERSIONS, {version: clock(self._redis)})
        pipe.set(keys.revision(tenant), new_id())

    def erase(self, pipe: Pipeline, tenant: str, fields: Sequence[str]) -> None:
        names = [keys.parts(tenant, version) for version in self.versions()]
        for name in (keys.enrolments(tenant), *names):
            pipe.hdel(name, *fields)
        pipe.set(keys.revision(tenant), new_id())

    def tidy(self, tenants: Sequence[str], in_use: Sequence[str]) -> None:
        """Erase the parts of versions that no worker has."""
        time = clock(self._redis)
        self._redis.zadd(keys.VERSIONS, dict.fromkeys(in_use, time))
        for unused in self._redis.zrangebyscore(keys.VERSIONS, 0, time - UNUSED_SECONDS):
            pipe = self._redis.pipeline().zrem(keys.VERSIONS, unused)
            for tenant in tenants:
                pipe.unlink(keys.parts(tenant, unused.decode()))
            pipe.execute()
