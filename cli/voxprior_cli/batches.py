"""A job on many files at once, and the reports that cover them all."""

import json
import multiprocessing
import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor, as_completed
from pathlib import Path

from voxprior import results
from voxprior.files import replacing
from voxprior.results import Result
from voxprior.spreadsheets import to_csv
from voxprior_cli import report
from voxprior_cli.inputs import target_of
from voxprior_cli.work import Files

UPLOADS = 8  # jobs that a server is given at a time
Outcome = Result | BaseException


def pool_for(count: int, local: bool) -> Executor:
    if not local:
        return ThreadPoolExecutor(UPLOADS)
    return ProcessPoolExecutor(
        min(count, os.cpu_count() or 1), multiprocessing.get_context("spawn")
    )


def run_all(
    pool: Executor, work: Callable[[Files], Result], jobs: Sequence[Files]
) -> dict[Files, Outcome]:
    """It goes on past a file that fails."""
    outcomes: dict[Files, Outcome] = {}
    try:
        with report.progress_bar(f"{len(jobs)} files") as progress:
            futures = {pool.submit(work, files): files for files in jobs}
            for future in as_completed(futures):
                files = futures[future]
                outcomes[files] = outcome = future.exception() or future.result()
                notes = (
                    [w.message for w in outcome.warnings]
                    if isinstance(outcome, Result)
                    else [outcome]
                )
                for note in notes:
                    report.complain(note, files.source)
                progress(len(outcomes) / len(jobs))
    finally:
        pool.shutdown(cancel_futures=True)
    return {files: outcomes[files] for files in jobs}


def show(outcomes: Mapping[Files, Outcome], as_json: bool, folder: Path | None) -> None:
    done = {files: found for files, found in outcomes.items() if isinstance(found, Result)}
    if as_json:
        print(json.dumps([_entry(*pair) for pair in outcomes.items()], indent=2))
    elif folder:
        print(f"Enhanced {len(done)} of {len(outcomes)} files into {folder}.")
    else:
        report.table(
            [{"File": f.source, "Result": found.summary()[0]} for f, found in done.items()]
        )


def save_csv(outcomes: Mapping[Files, Outcome], path: Path) -> None:
    rows = [
        {"file": str(files.source)}
        | ({"output": str(files.output)} if files.output and isinstance(found, Result) else {})
        | (found.columns() | {"error": ""} if isinstance(found, Result) else {"error": str(found)})
        for files, found in outcomes.items()
    ]
    with replacing(target_of(path)) as file:
        file.write(to_csv(rows))


def save_rttm(outcomes: Mapping[Files, Outcome], stems: Mapping[Path, Path], path: Path) -> None:
    with replacing(target_of(path)) as file:
        for files, found in outcomes.items():
            if isinstance(found, Result):
                name = "_".join(stems[files.source].parts) + ".wav"
                file.write(results.rttm(name, dict(found)["segments"]).encode())


def _entry(files: Files, found: Outcome) -> dict[str, object]:
    entry: dict[str, object] = {"input": str(files.source)}
    if not isinstance(found, Result):
        return entry | {"error": {"code": getattr(found, "code", "failed"), "detail": str(found)}}
    entry |= {"output": str(files.output)} if files.output else {}
    return entry | {"result": found.model_dump(mode="json")}
