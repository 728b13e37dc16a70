"""The command line. Each command imports what it needs when it runs, so `--help` is quick."""

import os
import sys

import typer

from voxprior.errors import VoxpriorError
from voxprior_cli import job_commands, service_commands, speaker_commands
from voxprior_cli.common import Exit
from voxprior_cli.report import complain

app = typer.Typer(
    help="Clean speech, who is speaking and when, and what the noise is.",
    epilog="Exit codes: 0 done, 1 failed, 2 bad usage, 3 rejected or unknown, "
    "4 not enough speech, 5 server unavailable.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for commands in (job_commands, speaker_commands, service_commands):
    app.add_typer(commands.app)


def main() -> None:
    # Work is spread over processes, and BLAS threads would only fight them for the cores.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ.setdefault(variable, "1")
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="voxprior")
    except (VoxpriorError, OSError) as error:
        complain(error)
        code, status = getattr(error, "code", None), getattr(error, "status", None)
        busy = code == "server_unreachable" or status in (429, 503)
        sys.exit(
            Exit.UNAVAILABLE if busy else Exit.USAGE if code == "invalid_option" else Exit.FAILED
        )
