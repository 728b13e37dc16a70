"""Results for people to read."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from voxprior.results import Result, Table


def complain(error: object, subject: object = "") -> None:
    print(f"voxprior: {subject}{': ' if subject else ''}{error}", file=sys.stderr)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None]]:
    """On a terminal's standard error only, so that scripts see nothing of it."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=1)
        yield lambda fraction: bar.update(task, completed=fraction)


def show(result: Result, as_json: bool) -> None:
    if as_json:
        print(result.model_dump_json(indent=2))
        return
    for warning in result.warnings:
        complain(warning.message, "warning")
    for part in result.summary():
        print(part) if isinstance(part, str) else table(part)


def table(rows: Table) -> None:
    if not rows:
        return
    from rich import box
    from rich.console import Console
    from rich.table import Column
    from rich.table import Table as Grid

    grid = Grid(*(Column(heading, overflow="fold") for heading in rows[0]), box=box.SIMPLE)
    for row in rows:
        # Names are users' text: no markup, and no escape sequences for the terminal.
        grid.add_row(*("".join(filter(str.isprintable, str(cell))) for cell in row.values()))
    Console(markup=False, emoji=False, highlight=False).print(grid)
