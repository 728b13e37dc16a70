"""The command line. Each command imports what it needs when it runs, so `--help` is quick."""

import gc
import os
import sys
from typing import Annotated

import typer

from voxprior.errors import VoxpriorError
from voxprior_cli import job_commands, live_command, service_commands, speaker_commands
from voxprior_cli.common import Exit, exit_code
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
for commands in (job_commands, live_command, speaker_commands, service_commands):
    app.add_typer(commands.app)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("voxprior", version("voxprior"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # Work is spread over processes, and BLAS threads would only fight them for the cores.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ.setdefault(variable, "1")
    gc.set_threshold(50_000)  # loading the models makes many objects, and no garbage
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="voxprior")
    except (VoxpriorError, OSError) as error:
        complain(error)
        sys.exit(Exit.USAGE if getattr(error, "code", "") == "invalid_option" else exit_code(error))
    except SystemExit as leaving:
        if not leaving.code:  # a failure leaves garbage, which soxr would report as a leak
            gc.freeze()  # or leaving would first search every module that was loaded for some
        raise
