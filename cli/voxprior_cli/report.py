"""Results for people to read."""

import math
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from voxprior import results
from voxprior_cli.common import complain

if TYPE_CHECKING:
    from voxprior_store.views import Speaker

OCTAVES = (63, 125, 250, 500, 1000, 2000, 4000, 8000, 16000)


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


def show(result: results.Result, as_json: bool) -> None:
    if as_json:
        return print(result.model_dump_json(indent=2))
    for warning in result.warnings:
        complain(warning.message, "warning")
    match result:
        case results.EnhanceResult():
            snr = _number(result.snr_db)
            done = f"Enhanced {result.input.seconds:.1f} s with {result.method}."
            print(f"{done} Input SNR: {snr} dB.")
        case results.NoiseResult():
            level, snr = _number(result.level_dbfs), _number(result.snr_db)
            print(f"Noise level: {level} dBFS. SNR: {snr} dB.")
            table(["Octave, Hz", "Level, dBFS"], _octave_levels(result))
        case results.ActivityResult():
            print(f"{result.speech_seconds:.1f} s of speech in {result.input.seconds:.1f} s.")
            _segments(result.segments)
        case results.IdentifyResult():
            print(f"Identified: {result.speaker}" if result.speaker else _words(result.decision))
            rows = [
                (c.speaker, f"{c.score:.1f}", f"{c.probability:.1%}") for c in result.candidates
            ]
            table(["Candidate", "Score", "Probability"], rows)
            _segments(result.segments)
        case results.VerifyResult():
            scores = f"score {_number(result.score)}, threshold {result.threshold:.1f}"
            print(f"{_words(result.decision)}: {scores}.")
    return None


def show_speakers(speakers: Iterable["Speaker"]) -> None:
    rows = [(s.id, s.name or "", f"{s.speech_seconds:.1f}", len(s.enrolments)) for s in speakers]
    table(["Speaker", "Name", "Speech, s", "Enrolments"], rows)
    if not rows:
        print("Nobody is enrolled.")


def table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    grid = Table(*(Column(heading, overflow="fold") for heading in headings), box=box.SIMPLE)
    for row in rows:
        # Names are users' text: no markup, and no escape sequences for the terminal.
        grid.add_row(*("".join(filter(str.isprintable, str(cell))) for cell in row))
    if rows:
        Console(markup=False, emoji=False, highlight=False).print(grid)


def _segments(segments: Sequence[results.Segment]) -> None:
    columns: dict[str, list[object]] = {
        "Start": [f"{segment.start:.2f}" for segment in segments],
        "End": [f"{segment.end:.2f}" for segment in segments],
    }
    if any(segment.speaker for segment in segments):
        columns["Speaker"] = [segment.speaker or "(unknown)" for segment in segments]
    if any(segment.channel is not None for segment in segments):
        columns["Channel"] = [segment.channel for segment in segments]
    table(list(columns), list(zip(*columns.values(), strict=True)))


def _octave_levels(result: results.NoiseResult) -> list[tuple[int, str]]:
    bins = list(zip(result.frequencies, result.mean_psd_db, strict=True))
    rows = []
    for centre in OCTAVES:
        inside = [
            10 ** (db / 10)
            for hertz, db in bins
            if db is not None and 0.5 <= (hertz / centre) ** 2 < 2
        ]
        if inside:
            rows.append((centre, f"{10 * math.log10(sum(inside) * result.frequencies[1]):.1f}"))
    return rows


def _number(value: float | None) -> str:
    return "none" if value is None else f"{value:.1f}"


def _words(decision: str) -> str:
    return decision.replace("_", " ").capitalize()
