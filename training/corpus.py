"""Folders of audio as memory-mapped 16 kHz clips, split into training and validation parts."""

import hashlib
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import soxr

RATE = 16000
SUFFIXES = {".wav", ".flac", ".ogg", ".opus", ".mp3", ".aiff"}


@dataclass(frozen=True)
class Clip:
    name: str  # the path below the folder it came from
    samples: np.ndarray  # float16, peak 1

    @property
    def speaker(self) -> str:
        return self.name.split("/")[0]


def read(path: Path) -> np.ndarray:
    """The first channel of a file at 16 kHz."""
    samples, rate = soundfile.read(path, dtype="float32", always_2d=True)
    return soxr.resample(samples[:, 0], rate, RATE)


def load(folders: Iterable[Path], cache: Path) -> list[Clip]:
    """Every clip that is not silent. A folder is decoded once, into `cache`."""
    return [clip for folder in folders for clip in _load_folder(folder, cache)]


def _load_folder(folder: Path, cache: Path) -> list[Clip]:
    paths = sorted(path for path in folder.rglob("*") if path.suffix.lower() in SUFFIXES)
    if not paths:
        raise SystemExit(f"{folder} holds no audio file ({', '.join(sorted(SUFFIXES))})")
    names = [path.relative_to(folder).as_posix() for path in paths]
    listing = repr([(name, path.stat().st_size) for name, path in zip(names, paths, strict=True)])
    stem = cache / hashlib.sha256(listing.encode()).hexdigest()[:16]
    data, index = stem.with_suffix(".f16"), stem.with_suffix(".npy")
    if not index.exists():
        cache.mkdir(parents=True, exist_ok=True)
        lengths = []
        with data.open("wb") as file:
            for samples in map(read, paths):
                file.write((samples / np.abs(samples).max(initial=1e-9)).astype("f2").tobytes())
                lengths.append(len(samples))
        np.save(index, np.cumsum(lengths))
    pieces = np.split(np.asarray(np.memmap(data, "f2", "r")), np.load(index)[:-1])
    return [Clip(name, piece) for name, piece in zip(names, pieces, strict=True) if piece.any()]


def sessions(clips: Iterable[Clip]) -> dict[str, dict[str, list[Clip]]]:
    """By speaker, and then by session."""
    found: dict[str, dict[str, list[Clip]]] = {}
    for clip in clips:
        found.setdefault(clip.speaker, {}).setdefault(clip.name.split("/")[1], []).append(clip)
    return found


def group(speaker: str) -> str:
    """The corpus, and the language if the name gives one."""
    corpus, _, *rest = f"{speaker}-".split("-")
    return "-".join([corpus, *rest[1:2]])


def is_tested(speaker: str) -> bool:
    """Two fifths of the held-out speakers of these corpora stay out of the calibration too."""
    return speaker.startswith(("commonvoice", "crema")) and zlib.crc32(speaker.encode()) % 5 < 2


def is_held_out(name: str) -> bool:
    """One name in twelve, the same ones on every run."""
    return zlib.crc32(name.encode()) % 12 == 0


def speakers_part(clips: Sequence[Clip], *, held_out: bool) -> list[Clip]:
    return [clip for clip in clips if is_held_out(clip.speaker) == held_out]


def files_part(clips: Sequence[Clip], *, held_out: bool) -> list[Clip]:
    return [clip for clip in clips if is_held_out(clip.name) == held_out]
