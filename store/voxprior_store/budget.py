"""Whether there is room, in the file store and in Redis."""

from collections import Counter

from redis import Redis

from voxprior.errors import LimitExceeded
from voxprior_store import keys, ledger
from voxprior_store.blobs import Blobs
from voxprior_store.errors import Unavailable
from voxprior_store.records import Account
from voxprior_store.settings import Settings

DISK_SHARE = 0.8  # the rest is for Redis, scratch files and other programs
MAXMEMORY_SHARE = 0.8  # Redis must always have room left to record that a job ended
# The share of a limit that is held for each pool, so that the other cannot lock it out.
HELD = {"jobs": 0.25, "speakers": 0.1}
ACCEPTED_SLACK = 1.1  # a job whose header understated its length may pass a limit by this much


class Budget:
    def __init__(self, redis: Redis, blobs: Blobs, settings: Settings) -> None:
        self._redis, self._blobs, self._settings = redis, blobs, settings

    def usage(self) -> tuple[int, int]:
        """The bytes held or promised, and the most that there may be."""
        totals = self._totals()
        return sum(totals[pool] for pool in HELD), int(self._limits(totals)[0])

    def admit(self, account: Account, size: int, *, entered: int = 0, slack: float = 1) -> None:
        """Refuse `size` bytes that do not fit, of which the ledger has `entered` already."""
        totals, own = self._totals(), self._settings.tenant_storage_limit
        other = account._replace(pool=next(pool for pool in HELD if pool != account.pool))
        limits = [(*self._limits(totals), "STORAGE_LIMIT")]
        limits += [(own, own, "TENANT_STORAGE_LIMIT")] if own else []
        for _, most, setting in limits:
            if size > (room := int(most * (1 - HELD[other.pool]))):
                raise LimitExceeded(
                    "exceeds_storage",
                    f"This needs up to {size} bytes with its output, and storage never has more "
                    f"than {room} for it. Send less, choose a compressed format, or raise "
                    f"VOXPRIOR_{setting}.",
                )
        for (limit, _, _), ours, theirs in zip(limits, account.totals, other.totals, strict=False):
            open_to_us = slack * limit - max(totals[theirs], limit * HELD[other.pool])
            if totals[ours] + size - entered > open_to_us:
                raise Unavailable(
                    "storage_full",
                    "Storage is full. Delete finished jobs or speakers, or wait for jobs to "
                    "expire, and try again.",
                )

    def admit_record(self) -> None:
        memory = self._redis.info("memory")
        if 0 < MAXMEMORY_SHARE * memory["maxmemory"] < memory["used_memory"]:
            raise Unavailable("storage_full", "Redis is nearly out of memory. Try again later.")

    def _totals(self) -> Counter[str]:
        found = self._redis.hgetall(keys.FILE_TOTALS)
        return Counter({name.decode(): int(total) for name, total in found.items()})

    def _limits(self, totals: Counter[str]) -> tuple[float, float]:
        """As the disk is now, and if it held nothing else."""
        free, whole = self._blobs.files.space()
        limit = self._settings.storage_limit or whole
        usable = DISK_SHARE * (free + totals[ledger.WRITTEN])
        return min(limit, usable), min(limit, DISK_SHARE * whole)
