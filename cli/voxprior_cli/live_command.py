"""`voxprior live`: a filter for pipes."""

import os
import signal
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from voxprior.errors import InvalidInput
from voxprior.options import StreamOptions, parse
from voxprior_cli.flags import command_of, fields_of

app = typer.Typer()
LARGEST_READ = 8192  # bytes, which bounds how long output waits when input comes in a rush
Events = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Add a line of JSON for each event. - is standard error."),
]


def _live(events: Path | None, **options: Any) -> None:
    from voxprior.library import Stream
    from voxprior.live import pcm

    parse(StreamOptions, options)
    if sys.stdin.isatty() or sys.stdout.isatty():
        raise InvalidInput("invalid_option", "Pipe raw 16-bit mono samples in, and out.")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # a reader who leaves ends any filter quietly
    with ExitStack() as stack:
        log = (
            sys.stderr
            if events == Path("-")
            else stack.enter_context((events or Path(os.devnull)).open("a"))
        )
        stream = Stream(
            **options, on_event=lambda event: print(event.model_dump_json(), file=log, flush=True)
        )
        decoder, output = pcm.Decoder(), sys.stdout.buffer
        late = stream.delay  # dropped, so that a file comes out as long as it went in, and in step

        def write(samples: Any) -> None:
            nonlocal late
            output.write(pcm.encode(samples[late:]))
            output.flush()
            late = max(late - len(samples), 0)

        with suppress(KeyboardInterrupt):
            while data := os.read(sys.stdin.fileno(), LARGEST_READ):
                write(stream.process(decoder.decode(data)))
        write(stream.flush())


app.command("live", help="Clean raw 16-bit mono samples, from standard input to standard output.")(
    command_of(_live, [*fields_of(StreamOptions, as_options=True), ("events", Events, None)])
)
