"""The benchmark sets, in a corpus folder's `bench/`. All is 16 kHz mono, but for one call."""

import csv
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

RATE = 16000


class Trial(NamedTuple):
    speaker: str
    samples: np.ndarray


class Turn(NamedTuple):
    start: float
    end: float
    speaker: str


def read(path: Path) -> np.ndarray:
    return soundfile.read(path, dtype="float32")[0]


@dataclass(frozen=True)
class Corpus:
    folder: Path

    def files(self, part: str) -> list[Path]:
        return sorted(p for p in (self.folder / "bench" / part).iterdir() if p.suffix != ".rttm")

    @cached_property
    def pairs(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Clean, then noisy."""
        paths = zip(self.files("enhance/clean"), self.files("enhance/noisy"), strict=True)
        return [(read(clean), read(noisy)) for clean, noisy in paths]

    @cached_property
    def pair_speakers(self) -> list[str]:
        with (self.folder / "bench/enhance/cases.csv").open() as file:
            speakers = {row["name"]: row["speaker"] for row in csv.DictReader(file)}
        return [speakers[path.stem] for path in self.files("enhance/clean")]

    @cached_property
    def enrolments(self) -> dict[str, np.ndarray]:
        return {path.stem: read(path) for path in self.files("speakers/enrol")}

    def trials(self, condition: str) -> list[Trial]:
        with (self.folder / "bench/speakers/trials.csv").open() as file:
            speakers = {row["name"]: row["speaker"] for row in csv.DictReader(file)}
        return [Trial(speakers[p.stem], read(p)) for p in self.files(f"speakers/{condition}")]

    def annotated(self, part: str) -> list[tuple[np.ndarray, list[Turn]]]:
        def turns(path: Path) -> list[Turn]:
            rows = map(str.split, path.with_suffix(".rttm").read_text().splitlines())
            return [Turn(float(row[3]), float(row[3]) + float(row[4]), row[7]) for row in rows]

        return [(read(path), turns(path)) for path in self.files(part)]

    def noisy_speech(self, seconds: float) -> np.ndarray:
        """The noisy recordings end to end, repeated if need be."""
        return np.resize(np.concatenate([noisy for _, noisy in self.pairs]), round(seconds * RATE))
