"""Every file that exists or is promised: its size, whose it is, and when it is to be deleted.

A file is entered before it is written and struck off once it is deleted. So the totals cannot
drift, and a file that the ledger lacks belongs to nobody. These writes join a record's transaction.
"""

from collections.abc import Iterable
from math import inf

from redis.client import Pipeline

from voxprior_store import keys
from voxprior_store.records import Account, Blob

WRITTEN = "written"  # the total of what is on the disk, as opposed to promised
# An entry is a size, and the totals that it counts towards. An empty one strikes the file off.
ENTER = """
local function count(entry, sign)
    local size, totals = string.match(entry or '', '^([1-9]%d*) (.*)')
    for total in string.gmatch(totals or '', '%S+') do
        redis.call('HINCRBY', KEYS[3], total, sign .. size)
    end
end
local id, entry, due = unpack(ARGV)
count(redis.call('HGET', KEYS[2], id), '-')
count(entry, '')
if entry == '' then
    redis.call('ZREM', KEYS[1], id)
    redis.call('HDEL', KEYS[2], id)
else
    redis.call('ZADD', KEYS[1], due, id)
    redis.call('HSET', KEYS[2], id, entry)
end"""


def promise(pipe: Pipeline, account: Account, blobs: Iterable[Blob], until: float = inf) -> None:
    for blob in blobs:
        _enter(pipe, blob.id, [blob.size, *account.totals], until)


def keep(pipe: Pipeline, account: Account, blobs: Iterable[Blob], until: float = inf) -> None:
    ends = {blob.id: blob.end for blob in sorted(blobs, key=lambda blob: blob.end)}
    for id, size in ends.items():
        _enter(pipe, id, [size, *account.totals, WRITTEN], until)


def erase(pipe: Pipeline, blobs: Iterable[Blob]) -> None:
    """Their room is free at once. `Blobs.sweep` deletes them."""
    for id in {blob.id for blob in blobs}:
        _enter(pipe, id, [0], 0)


def strike_off(pipe: Pipeline, ids: Iterable[str]) -> None:
    for id in ids:
        _enter(pipe, id, [], 0)


def _enter(pipe: Pipeline, id: str, entry: list[object], due: float) -> None:
    names = keys.FILES, keys.FILE_SIZES, keys.FILE_TOTALS
    pipe.eval(ENTER, len(names), *names, id, " ".join(map(str, entry)), due)
