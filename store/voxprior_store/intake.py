"""Files that arrive before their record."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from redis import Redis, RedisError
from redis.client import Pipeline

from voxprior_store import keys, ledger
from voxprior_store.blobs import Blobs
from voxprior_store.budget import Budget
from voxprior_store.errors import Unavailable
from voxprior_store.records import Account, Blob, clock

PENDING_SECONDS = 900
SLOWEST_BYTES_PER_SECOND = 500_000


class Intake:
    def __init__(self, redis: Redis, blobs: Blobs, budget: Budget) -> None:
        self._redis, self._blobs, self._budget = redis, blobs, budget

    @contextmanager
    def reserve(self, account: Account, blobs: Sequence[Blob]) -> Iterator[None]:
        """Hold their room. Those that no record has taken by the end are erased."""
        size = sum(blob.size for blob in blobs)
        self._budget.admit_record()
        self._budget.admit(account, size)
        pipe = self._redis.pipeline()
        self._blobs.remind(pipe)
        until = clock(self._redis) + PENDING_SECONDS + size // SLOWEST_BYTES_PER_SECOND
        ledger.promise(pipe, account, blobs, until)
        pipe.execute()
        try:
            self._budget.admit(account, size, entered=size)  # another may have come at once
            yield
        except RedisError:
            raise  # the record may be on its way still, so they are left to expire
        except BaseException:
            self._drop_untaken(blobs, until)
            raise
        self._drop_untaken(blobs, until)

    def _drop_untaken(self, blobs: Sequence[Blob], until: float) -> None:
        """A record gives them another term, and its job may even have ended by now."""
        dues = self._redis.zmscore(keys.FILES, [blob.id for blob in blobs])
        if untaken := [blob for blob, due in zip(blobs, dues, strict=True) if due == until]:
            ledger.erase(pipe := self._redis.pipeline(), untaken)
            pipe.execute()
            self._blobs.sweep()


def require_pending(pipe: Pipeline, blobs: Sequence[Blob]) -> None:
    """Before a transaction takes them: they can expire under a process that stalls."""
    soon = clock(pipe) + 60
    if any((due or 0) < soon for due in pipe.zmscore(keys.FILES, [blob.id for blob in blobs])):
        raise Unavailable("data_expired", "Storing took too long, and the data expired. Retry.")
