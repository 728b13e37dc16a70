"""Queued jobs stand in lines, two for each tenant, and the line that waited longest goes next."""

from redis import Redis
from redis.client import Pipeline

from voxprior_store import keys
from voxprior_store.records import Job

FIRST = """
for _, line in ipairs(redis.call('ZRANGE', KEYS[1], 0, -1)) do
    if ARGV[1] == '1' or string.sub(line, 1, #ARGV[2]) ~= ARGV[2] then
        local id = redis.call('ZRANGE', line, 0, 0)[1]
        if id then return {line, id} end
    end
end"""
LONG = keys.line("", long=True)


def join(pipe: Pipeline, job: Job, place: float = 0) -> None:
    """Jobs with the same place go in the order of their ids, which is that of time."""
    line = keys.line(job.tenant, long=job.long)
    pipe.zadd(line, {job.id: place}).zadd(keys.TURNS, {line: 0}, nx=True)


def leave(pipe: Pipeline, job: Job) -> None:
    pipe.zrem(keys.line(job.tenant, long=job.long), job.id)


def first(redis: Redis, *, long_too: bool) -> tuple[str, str] | None:
    """The line whose turn it is, and its first job."""
    found = redis.eval(FIRST, 1, keys.TURNS, int(long_too), LONG)
    return (found[0].decode(), found[1].decode()) if found else None


def lengths(redis: Redis) -> tuple[int, int]:
    """How many short jobs wait, and how many long ones."""
    lines, pipe = redis.zrange(keys.TURNS, 0, -1), redis.pipeline(transaction=False)
    for line in lines:
        pipe.zcard(line)
    counts = dict(zip(lines, pipe.execute(), strict=True))
    long = sum(count for line, count in counts.items() if line.startswith(LONG.encode()))
    return sum(counts.values()) - long, long
