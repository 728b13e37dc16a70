"""What the commands share: options and exit codes."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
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


Recordings = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE...", exists=True, allow_dash=True, help="Files, folders, or - for input."
    ),
]
Csv = Annotated[Path | None, typer.Option(metavar="FILE.csv", help="Save a row for each, or -.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Server = Annotated[
    str | None,
    typer.Option(metavar="URL", help="Default: VOXPRIOR_SERVER, or http://127.0.0.1:8000."),
]


@contextmanager
def connect(server: str | None, with_bar: bool = True) -> Iterator[Client]:
    from voxprior_cli.client import Client

    bar = progress_bar("Working") if with_bar else nullcontext(lambda _: None)
    with bar as progress, Client(server, progress=progress) as client:
        yield client


def exit_code(error: BaseException) -> Exit:
    code, status = getattr(error, "code", None), getattr(error, "status", None)
    if code == "server_unreachable" or status in (429, 503):
        return Exit.UNAVAILABLE
    return Exit.NO_MATCH if code == "voice_not_found" else Exit.FAILED


def given(**options: Any) -> dict[str, Any]:
    """The options that were set. The rest keep the library's defaults."""
    return {name: value for name, value in options.items() if value is not None}
