"""Webhooks that are still to be delivered."""

from redis import Redis

from voxprior_store import keys
from voxprior_store.records import clock

PAUSES = (1, 5, 30, 120, 600, 1800, 3600, 7200)  # seconds before each further try
HOLD_SECONDS = 60  # after which a delivery whose sender vanished is due again
TAKE = """
local due = redis.call('ZRANGEBYSCORE', KEYS[1], 0, ARGV[1], 'LIMIT', 0, 1)[1]
if due then redis.call('ZADD', KEYS[1], ARGV[2], due) end
return due
"""


class Deliveries:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def take(self) -> str | None:
        """The id of a job whose webhook is due, held back from other senders."""
        time = clock(self._redis)
        due = self._redis.eval(TAKE, 1, keys.WEBHOOKS, str(time), str(time + HOLD_SECONDS))
        return due.decode() if due else None

    def done(self, id: str) -> None:
        self._redis.pipeline().zrem(keys.WEBHOOKS, id).hdel(keys.WEBHOOK_TRIES, id).execute()

    def failed(self, id: str, least_pause: float) -> None:
        tries = self._redis.hincrby(keys.WEBHOOK_TRIES, id)
        if tries > len(PAUSES):
            self.done(id)
        else:
            pause = max(PAUSES[tries - 1], min(least_pause, PAUSES[-1]))
            self._redis.zadd(keys.WEBHOOKS, {id: clock(self._redis) + pause})
