"""Writing files safely."""

import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from voxprior.errors import InvalidInput, VoxpriorError, is_disk_full


def refuse_overwrite(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """By identity, so that links and other spellings of a path are caught too."""

    def identity(path: Path) -> tuple[int, int]:
        return path.stat().st_dev, path.stat().st_ino

    sources = {identity(path) for path in inputs if path and path.exists()}
    for output in outputs:
        if output and output.exists() and identity(output) in sources:
            raise InvalidInput("invalid_option", f"{output} is an input, and is never overwritten.")


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes `path`'s place only once it is complete."""
    if path.exists() and not path.is_file():
        raise InvalidInput("invalid_option", f"{path} is not a regular file.")
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".voxprior-{secrets.token_hex(6)}")
    try:
        with partial.open("x+b") as file:
            yield file
        partial.replace(path)
    except OSError as error:
        if not is_disk_full(error):
            raise
        detail = (
            f"There is no room on the disk for {path} ({error.strerror}), so none of it is kept."
        )
        raise VoxpriorError("disk_full", detail) from None
    finally:
        partial.unlink(missing_ok=True)
