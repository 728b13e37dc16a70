"""Whether the shipped priors keep clean shouts, song, whispers and laughs by strangers."""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

import voxprior
from benchmarks.blocks import streamed
from benchmarks.tables import Table
from training import corpus
from training.corpus import RATE, Clip
from training.talkers import UNUSUAL
from voxprior.live.events import Event

RAISED = {"ANG": "angry", "FEA": "fearful", "HAP": "happy"}  # CREMA-D's sessions


def kind_of(clip: Clip) -> str | None:
    kind = clip.speaker.split("-")[0]
    if kind == "crema":
        return RAISED.get(clip.name.split("/")[1])
    return kind if kind in UNUSUAL else None


def heard(samples: np.ndarray, live: bool) -> tuple[np.ndarray, bool]:
    """What comes back, and whether speech was found in it."""
    if not live:
        result = voxprior.enhance(samples, RATE)
        return result.audio, bool(result.segments)
    events: list[Event] = []
    audio = streamed(samples, on_event=events.append)
    return audio, any(event.type == "speech_start" for event in events)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("unheard", type=Path, nargs="+", help="folders that were not trained on")
    parser.add_argument(
        "--speech", type=Path, nargs="+", default=[], help="for their held-out part"
    )
    parser.add_argument("--cache", type=Path, default=Path("runs/cache"), help="for decoded audio")
    parser.add_argument("--live", action="store_true", help="as a stream")
    run, found = parser.parse_args(), defaultdict(list)
    clips = corpus.speakers_part(corpus.load(run.speech, run.cache), held_out=True)
    for clip in clips + corpus.load(run.unheard, run.cache):
        if kind := kind_of(clip):
            audio, spoken = heard(samples := 0.5 * clip.samples.astype("f4"), run.live)
            lost = 20 * np.log10(samples.std() / audio.std())
            found[kind].append((clip.speaker, lost < 3, spoken, lost > 10))
    headings = "People", "Clips", "Within 3 dB %", "With a segment %", "Over 10 dB lost %"
    table = Table("Voice", *headings, digits=1)
    for kind, rows in sorted(found.items()):
        people, *outcomes = zip(*rows, strict=True)
        table.row(kind, len(set(people)), len(rows), *100 * np.mean(outcomes, axis=1))


if __name__ == "__main__":
    main()
