"""Headers for files that are sent in pieces."""

import re
from typing import Any
from urllib.parse import quote

from voxprior_service.guard import refusal


def attachment(filename: str) -> dict[str, str]:
    """RFC 6266. Names come from users, so nothing in them may end the header or name a folder."""
    name = re.sub(r"[\x00-\x1f\x7f/\\]", "_", filename)
    plain = re.sub(r"[^A-Za-z0-9._-]", "_", name)
    return {
        "Content-Disposition": f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(name)}"
    }


def byte_range(header: str | None, size: int) -> range | None:
    """None for the whole file, as RFC 9110 allows for several ranges or a malformed one."""
    parts = re.fullmatch(r"bytes=(\d{0,18})-(\d{0,18})", header or "")
    if not parts or not any(parts.groups()):
        return None
    first, last = parts.groups()
    if first and last and int(last) < int(first):
        return None
    wanted = (
        range(size)[int(first) : int(last) + 1 if last else None]
        if first
        else range(max(size - int(last), 0), size)
    )
    if not wanted:
        headers = {"Content-Range": f"bytes */{size}"}
        raise refusal(416, "invalid_range", f"The file has {size} bytes.", headers)
    return wanted


def binary(
    *media_types: str, statuses: tuple[int, ...] = (200,)
) -> dict[int | str, dict[str, Any]]:
    return {status: {"content": {name: {} for name in media_types}} for status in statuses}
