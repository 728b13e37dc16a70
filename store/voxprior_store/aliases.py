"""A job's record and files name speakers by aliases, which die with the speaker.

So deleting a speaker takes their id out of every earlier result, at once.
"""

import json
import secrets
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from redis import Redis
from redis.client import Pipeline

from voxprior_store import keys

DELETED = "_deleted"  # no id starts with `_`, and every alias does
Rename = Callable[[Sequence[str]], list[str]]


class Aliases:
    """One hash holds both directions."""

    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def hide(self, tenant: str, ids: Sequence[str]) -> list[str]:
        found = self._redis.hmget(keys.aliases(tenant), ids) if ids else []
        return [name.decode() if name else DELETED for name in found]

    def reveal(self, tenant: str, names: Sequence[str]) -> list[str]:
        """Names that are no aliases stay."""
        aliases = [name for name in names if name.startswith("_")]
        ids = dict(zip(aliases, self.hide(tenant, aliases), strict=True))
        return [ids.get(name, name) for name in names]

    def shown(self, tenant: str, result: Any) -> Any:
        """A stored result with its speakers' ids, and the names that its talkers have today."""
        result, holders = _copied(renamed(result, partial(self.reveal, tenant)))
        named = [holder for holder in holders if "name" in holder]
        records = [keys.speaker(tenant, holder["speaker"]) for holder in named]
        for holder, record in zip(named, self._redis.mget(records) if named else [], strict=True):
            holder["name"] = record and json.loads(record)["name"]
        return result

    def give(self, pipe: Pipeline, tenant: str, id: str) -> None:
        if self.hide(tenant, [id]) == [DELETED]:
            alias = f"_{secrets.token_hex(6)}"
            pipe.hset(keys.aliases(tenant), mapping={id: alias, alias: id})

    def erase(self, pipe: Pipeline, tenant: str, id: str) -> None:
        pipe.hdel(keys.aliases(tenant), id, *self.hide(tenant, [id]))


def renamed(result: Any, rename: Rename) -> Any:
    """A copy of a result in JSON, with every `speaker` field renamed."""
    result, holders = _copied(result)
    names = list({holder["speaker"] for holder in holders})
    new = dict(zip(names, rename(names), strict=True))
    for holder in holders:
        holder["speaker"] = new[holder["speaker"]]
    return result


def _copied(result: Any) -> tuple[Any, list[dict[str, Any]]]:
    """Also the parts of the copy that name a speaker."""
    holders: list[dict[str, Any]] = []

    def copied(value: Any) -> Any:
        if isinstance(value, list) and value and isinstance(value[0], dict):
            return list(map(copied, value))
        if isinstance(value, dict):
            value = {field: copied(inner) for field, inner in value.items()}
            holders.extend([value] if value.get("speaker") else [])
        return value

    return copied(result), holders
