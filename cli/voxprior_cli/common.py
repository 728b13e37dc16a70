"""What the commands share: options and exit codes."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from voxprior_cli.report import progress_bar

if TYPE_CHECKING:
    from voxprior_cli.client import Client


class Exit(IntEnum):
    FAILED = 1
    USAGE = 2
    NO_MATCH = 3
    NOT_ENOUGH_SPEECH = 4
    UNAVAILABLE = 5


AudioFile = Annotated[
    Path, typer.Argument(metavar="FILE", exists=True, dir_okay=False, help="A recording.")
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Server = Annotated[
    str | None,
    typer.Option(metavar="URL", help="Default: VOXPRIOR_SERVER, or http://127.0.0.1:8000."),
]


@contextmanager
def connect(server: str | None) -> Iterator["Client"]:
    from voxprior_cli.client import Client

    with progress_bar("Working") as progress, Client(server, progress=progress) as client:
        yield client


def given(**options: Any) -> dict[str, Any]:
    """The options that were set. The rest keep the library's defaults."""
    return {name: value for name, value in options.items() if value is not None}
