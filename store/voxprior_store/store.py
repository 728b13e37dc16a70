"""One connection to Redis, one file store, and the parts of the store that share them."""

import logging
from collections.abc import AsyncIterator

import redis.asyncio
from redis import Redis, ResponseError
from redis.backoff import ConstantBackoff
from redis.retry import Retry

from voxprior.errors import VoxpriorError
from voxprior_store import keys, metrics
from voxprior_store.aliases import Aliases
from voxprior_store.blobs import Blobs
from voxprior_store.budget import Budget
from voxprior_store.claims import Claims
from voxprior_store.deliveries import Deliveries
from voxprior_store.intake import Intake
from voxprior_store.jobs import Jobs
from voxprior_store.migration import Migration
from voxprior_store.parts import DerivedParts
from voxprior_store.queue import Queue
from voxprior_store.records import FORMAT, clock
from voxprior_store.settings import Settings
from voxprior_store.speakers import Speakers

log = logging.getLogger("voxprior.store")


class Store:
    def __init__(self, settings: Settings, *, patient: bool = False) -> None:
        """A `patient` store waits for Redis to come back. Others fail at once."""
        if not settings.redis_url:
            raise VoxpriorError("no_redis", "Set VOXPRIOR_REDIS_URL, or use `voxprior serve`.")
        self.settings, self._url = settings, settings.redis_url
        self._redis = Redis.from_url(
            self._url,
            socket_timeout=10 if patient else 2,
            socket_connect_timeout=2,
            retry=Retry(ConstantBackoff(0.5), 60) if patient else Retry(ConstantBackoff(0), 0),
            max_connections=1000,
        )
        self.queue = Queue(self._redis, self._url)
        self.blobs = Blobs(self._redis, settings.files_url)
        self.budget = Budget(self._redis, self.blobs, settings)
        self.intake = Intake(self._redis, self.blobs, self.budget)
        self.aliases = Aliases(self._redis)
        self.jobs = Jobs(self._redis, self.queue, self.aliases, settings)
        self.claims = Claims(self._redis, self.jobs, self.queue, settings)
        self.parts = DerivedParts(self._redis)
        self.speakers = Speakers(self._redis, self.jobs, self.parts, self.aliases)
        self.deliveries = Deliveries(self._redis)
        self.is_open = False

    def open(self) -> None:
        """Before any other use. Data of an earlier format is brought up to date."""
        self._check_redis()
        # Release 0.1's API accepted jobs before any worker had noted the format.
        self._redis.setnx(
            keys.FORMAT, 1 if self._redis.exists(keys.ACTIVE, keys.TENANTS) else FORMAT
        )
        if (found := int(self._redis.get(keys.FORMAT))) > FORMAT:
            raise VoxpriorError(
                "unknown_format",
                f"The stored data has format {found}, and this release reads {FORMAT}. Upgrade.",
            )
        self.blobs.open()
        Migration(self._redis, self).run()
        self.is_open = True

    def _check_redis(self) -> None:
        """Refuse a Redis that would lose data, or cannot serve."""
        try:
            if self._redis.info("cluster").get("cluster_enabled"):
                detail = "This Redis is in Cluster mode, where a job's keys cannot change together."
                raise VoxpriorError("redis_cluster", f"{detail} Use a single server.")
            self._redis.publish(keys.ENDINGS, "")
            self._redis.eval("return 0", 0)
            self._redis.get(keys.FORMAT)
        except ResponseError as error:
            detail = f"Redis refuses what the service needs: {error}. Its user needs the commands"
            raise VoxpriorError(
                "redis_forbids", f"{detail}, keys and channels: +@all ~vp:* ~_kombu* &vp:*"
            ) from None
        memory = self._redis.info("memory")
        if memory["maxmemory"] and memory["maxmemory_policy"] != "noeviction":
            raise VoxpriorError(
                "redis_evicts", "This Redis evicts keys. Set its maxmemory-policy to noeviction."
            )

    def take_turn(self, name: str, seconds: float) -> bool:
        """True for one caller in each period, among all workers."""
        return bool(self._redis.set(keys.turn(name), 1, nx=True, px=int(seconds * 1000)))

    def purge_log(self) -> None:
        """What is deleted stays in the append-only file until that is rewritten."""
        state = self._redis.info("persistence")
        failed = state["aof_last_bgrewrite_status"] != "ok" and self.take_turn("repurge", 60)
        idle = state["aof_enabled"] and not state["aof_rewrite_in_progress"]
        if idle and (self.take_turn("purge", self.settings.erase_interval) or failed):
            try:
                self._redis.bgrewriteaof()
            except ResponseError as error:
                if self.take_turn("unpurged", 30 * 24 * 3600):
                    log.warning("Deleted voiceprints stay in Redis's log, as it refuses: %s", error)

    def sweep_jobs(self) -> None:
        self.claims.recover()
        self.claims.announce_waiting()
        self.jobs.forget_expired()

    def sweep_files(self) -> None:
        if self.take_turn("files", 0.9):
            self.blobs.sweep(clock(self._redis))
        if self.take_turn("strays", self.settings.erase_interval):
            self.blobs.sweep_strays()

    def totals(self) -> dict[str, dict[str, dict[str, float]]]:
        return metrics.totals(self._redis)

    async def endings(self) -> AsyncIterator[str]:
        """The ids of jobs as they finish."""
        async with (
            redis.asyncio.from_url(self._url, socket_timeout=None) as client,
            client.pubsub() as channel,
        ):
            await channel.subscribe(keys.ENDINGS)
            async for message in channel.listen():
                if message["type"] == "message":
                    yield message["data"].decode()
