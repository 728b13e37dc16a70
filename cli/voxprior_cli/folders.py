"""Enhancing every file in a folder, on all cores."""

import json
import multiprocessing
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path

import typer

from voxprior.errors import InvalidInput
from voxprior.jobs.kinds import Kind
from voxprior.options import AudioFormat, Options
from voxprior_cli import report
from voxprior_cli.common import Exit
from voxprior_cli.files import refuse_overwrite
from voxprior_cli.local import run_file


def files_in(folder: Path) -> list[Path]:
    """At any depth, but for hidden ones. Their content will decide whether they are audio."""
    found = (path for path in folder.rglob("*") if path.is_file())
    return sorted(
        p for p in found if not any(part[0] == "." for part in p.relative_to(folder).parts)
    )


def plan(source: Path, output: Path, format: AudioFormat) -> dict[Path, Path]:
    """Each input's output. Inputs that differ only in their endings keep those in their names."""
    if source.resolve() == output.resolve():
        raise InvalidInput(
            "invalid_option", "OUT must be another folder: inputs are never overwritten."
        )
    nested = output.resolve().is_relative_to(source.resolve())
    inputs = [
        p for p in files_in(source) if not (nested and p.resolve().is_relative_to(output.resolve()))
    ]
    if not inputs:
        raise InvalidInput("empty_folder", f"{source} holds no files.")
    stems = Counter(str(name).lower() for path in inputs for name in {path, path.with_suffix("")})
    names = (p if stems[str(p.with_suffix("")).lower()] > 1 else p.with_suffix("") for p in inputs)
    return {
        path: output / f"{name.relative_to(source)}.{format}"
        for path, name in zip(inputs, names, strict=True)
    }


def run_folder(
    kind: Kind,
    source: Path,
    options: Options,
    as_json: bool,
    output: Path,
    format: AudioFormat = "wav",
    noise: Path | None = None,
    **of_one_file: Path,
) -> None:
    for flag in of_one_file:
        raise typer.BadParameter(f"--{flag} is for one file, not a folder.")
    targets = plan(source, output, format)
    refuse_overwrite(targets.values(), [*targets, noise])
    outcomes: dict[Path, dict[str, object]] = {}
    pool = ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn"))
    try:
        with report.progress_bar(f"Enhancing {len(targets)} files") as progress:
            jobs = {
                pool.submit(
                    run_file, kind, path, options, output=target, format=format, noise=noise
                ): path
                for path, target in targets.items()
            }
            for job in as_completed(jobs):
                path = jobs[job]
                if error := job.exception():
                    report.complain(error, path)
                    outcomes[path] = {
                        "error": {"code": getattr(error, "code", "failed"), "detail": str(error)}
                    }
                else:
                    for warning in job.result().warnings:
                        report.complain(warning.message, path)
                    outcomes[path] = {
                        "output": str(targets[path]),
                        "result": job.result().model_dump(mode="json"),
                    }
                progress(len(outcomes) / len(targets))
    finally:
        pool.shutdown(cancel_futures=True)
    failed = sum("error" in outcome for outcome in outcomes.values())
    if as_json:
        print(json.dumps([{"input": str(path), **outcomes[path]} for path in targets], indent=2))
    else:
        print(f"Enhanced {len(targets) - failed} of {len(targets)} files into {output}.")
    if failed:
        raise typer.Exit(Exit.FAILED)
