"""What the commands share: options, exit codes, and writing files safely."""

import secrets
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from pathlib import Path
from typing import IO, Annotated, Any

import typer

from voxprior.errors import InvalidInput


class Exit(IntEnum):
    FAILED = 1
    USAGE = 2
    NO_MATCH = 3
    NOT_ENOUGH_SPEECH = 4
    UNAVAILABLE = 5


AudioFile = Annotated[Path, typer.Argument(metavar="FILE", exists=True, dir_okay=False)]
Channel = Annotated[int | None, typer.Option(help="Use only this channel, counted from 0.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Plot = Annotated[Path | None, typer.Option(metavar="FILE.png", help="Draw the result.")]
NoiseClip = Annotated[
    Path | None, typer.Option(exists=True, dir_okay=False, help="A clip of the noise alone.")
]


def given(**options: Any) -> dict[str, Any]:
    """The options that were set. The rest keep the library's defaults."""
    return {name: value for name, value in options.items() if value is not None}


def complain(error: object, subject: object = "") -> None:
    print(f"voxprior: {subject}{': ' if subject else ''}{error}", file=sys.stderr)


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
    finally:
        partial.unlink(missing_ok=True)
