"""A command for each kind of job. One that needs enrolled speakers goes through a server."""

import sys
from collections.abc import Callable
from contextlib import ExitStack, redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

import typer

from voxprior.errors import InvalidInput
from voxprior.files import delivery_for, refuse_overwrite
from voxprior.jobs.enhance import EnhanceOptions
from voxprior.jobs.kinds import KINDS, Kind
from voxprior.options import Delivery, parse
from voxprior.results import Result
from voxprior_cli import batches, inputs, report
from voxprior_cli.common import Exit, connect, exit_code, given
from voxprior_cli.flags import command_of, flags_of
from voxprior_cli.work import Files, Work

app = typer.Typer()
DECISIONS = {
    "unknown": Exit.NO_MATCH,
    "rejected": Exit.NO_MATCH,
    "not_enough_speech": Exit.NOT_ENOUGH_SPEECH,
}
TARGETS = "output", "plot", "clips", "rttm", "csv"


def _run(kind: Kind, sources: list[Path], json: bool, **values: Any) -> None:
    options = parse(kind.options, {name: values[name] for name in kind.options.model_fields})
    speakers = parse(kind.speakers, given(**{n: values[n] for n in kind.speakers.model_fields}))
    targets: dict[str, Path] = given(**{name: values.get(name) for name in TARGETS})
    samples: dict[str, Path] = given(**{name: values[name] for name in kind.samples})
    if isinstance(options, EnhanceOptions):
        options.check_keeping(values["keep"], values["keep_sample"])
    single, local = inputs.is_one_file(sources), not speakers.needs_store
    output, format, bitrate = targets.get("output"), values.get("format"), values.get("bitrate")
    piped = [name for name, path in targets.items() if path == inputs.STANDARD]
    if len(piped) > 1 or (piped and not single and piped[0] in Files._fields):
        raise InvalidInput("invalid_option", "Standard output can take only one file.")
    if output and single and not output.is_dir():
        delivery = delivery_for(inputs.target_of(output), format, bitrate)
    else:
        delivery = parse(Delivery, given(format=format, bitrate=bitrate))
    if output and any(path.is_dir() and path.resolve() == output.resolve() for path in sources):
        raise InvalidInput(
            "invalid_option", "OUT must be another folder: inputs are never overwritten."
        )
    names = inputs.recordings(sources, list(targets.values()))
    jobs = _plan(names, targets, delivery, single)
    written = [*targets.values(), *(path for files in jobs for path in files[1:])]
    refuse_overwrite(written, [*names, *samples.values()])

    work = Work(kind, options, delivery, samples)
    with ExitStack() as stack:
        do: Callable[[Files], Result] = work.here
        if not local:
            client = stack.enter_context(connect(values["server"], with_bar=single))
            do = partial(work.there, client, dict(speakers))
        elif single:
            do = partial(work.here, progress=stack.enter_context(report.progress_bar("Working")))
        outcomes: dict[Files, batches.Outcome] = (
            {jobs[0]: do(jobs[0])}
            if single
            else batches.run_all(batches.pool_for(len(jobs), local), do, jobs)
        )
    if "csv" in targets:
        batches.save_csv(outcomes, targets["csv"])
    if "rttm" in targets:
        batches.save_rttm(outcomes, inputs.stems(names), targets["rttm"])
    with redirect_stdout(sys.stderr if piped else sys.stdout):
        if single and isinstance(result := outcomes[jobs[0]], Result):
            report.show(result, json)
        else:
            batches.show(outcomes, json, output)
    failures = [exit_code(found) for found in outcomes.values() if not isinstance(found, Result)]
    decided = (DECISIONS.get(getattr(found, "decision", ""), 0) for found in outcomes.values())
    raise typer.Exit(max(failures or decided))


def _plan(
    names: dict[Path, Path], targets: dict[str, Path], delivery: Delivery, single: bool
) -> list[Files]:
    """With many files, or where it is a folder already, a target holds a file for each input."""
    same = delivery.format == "same"
    stems, whole = inputs.stems(names), inputs.stems(names, endings=True)

    def place(target: str, name: str) -> Path | None:
        path = targets.get(target)
        as_given = single and (target == "clips" or not (path and path.is_dir()))
        return path if as_given or not path else path / name

    return [
        Files(
            source,
            place("output", str(whole[source]) if same else f"{stem}.{delivery.format}"),
            place("plot", f"{stem}.png"),
            place("clips", str(stem)),
        )
        for source, stem in stems.items()
    ]


for _kind in KINDS.values():
    app.command(_kind.name, help=_kind.help)(command_of(partial(_run, _kind), flags_of(_kind)))
