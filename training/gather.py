"""Link public corpora, as their makers lay them out, into folders of SPEAKER/SESSION/clip.

Some speakers go to `held-out`, to calibrate and to test on. The others go to `train`.
"""

import argparse
import csv
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from training.corpus import SUFFIXES, is_held_out

# Common Voice numbers its clips as they arrive, so numbers this far apart are of another sitting.
SITTING_GAP = 3000
Entry = tuple[str, str, Path]  # speaker, session, file
LAYOUTS = {
    "librispeech": r"/(?P<speaker>\d+)/(?P<session>\d+)/[\d-]+\.flac",
    "crema": r"/(?P<speaker>\d{4})_[A-Z]{3}_(?P<session>[A-Z]{3})_[A-Z]+\.wav",  # by emotion
    "speechocean": r"/SPEAKER(?P<speaker>\d+)/(?P<session>0)\d+\.WAV",
}


def by_file_name(folder: Path) -> Iterator[Entry]:
    for path in sorted(folder.rglob("*")):
        for corpus, layout in LAYOUTS.items():
            if found := re.search(layout + "$", path.as_posix()):
                yield f"{corpus}-{found['speaker']}", found["session"], path


def common_voice(folder: Path) -> Iterator[Entry]:
    """A speaker's name holds their language, and their sex where they gave it."""
    clips, sexes = defaultdict(set), {}
    for table in sorted(folder.rglob("*.tsv")):
        with table.open(encoding="utf-8") as lines:
            for row in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE):
                path = table.with_name("clips") / (row.get("path") or "")
                if row.get("client_id") and path.is_file():
                    clips[row["client_id"][:12]].add(path)
                    sexes[row["client_id"][:12]] = (row.get("gender") or "x")[0]
    for client, paths in clips.items():
        numbered = sorted((int(path.stem.rpartition("_")[2]), path) for path in paths)
        language, session, last = numbered[0][1].stem.split("_")[2], 0, -SITTING_GAP
        for number, path in numbered:
            session, last = number if number - last >= SITTING_GAP else session, number
            yield f"commonvoice-{client}-{sexes[client]}-{language}", str(session), path


def by_speaker_folder(folder: Path) -> Iterator[Entry]:
    for path in sorted(folder.glob("*/*")):
        if path.suffix in SUFFIXES:
            yield path.parent.name, path.stem, path


def link(entries: list[Entry], target: Path) -> None:
    """A session comes from the first folder that has it, as corpora repeat each other."""
    sessions: dict[str, dict[str, list[Path]]] = defaultdict(dict)
    for speaker, session, path in entries:
        files = sessions[speaker].setdefault(session, [])
        if not files or files[0].suffix == path.suffix:
            files.append(path)
    for speaker, own in sessions.items():
        # Speakers with several sessions are scarce, and only they can calibrate.
        held = is_held_out(speaker) or (len(own) > 1 and zlib.crc32(speaker.encode()) % 3 == 0)
        for session, files in own.items():
            folder = target / ("held-out" if held else "train") / speaker / session
            folder.mkdir(parents=True, exist_ok=True)
            for path in files:
                (folder / path.name).unlink(missing_ok=True)
                (folder / path.name).symlink_to(path.resolve())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", type=Path)
    parser.add_argument("--corpora", type=Path, nargs="+", default=[], help="as published")
    parser.add_argument("--speech", type=Path, nargs="+", default=[], help="SPEAKER/SESSION.ext")
    run = parser.parse_args()
    readers = [(by_file_name, run.corpora), (common_voice, run.corpora)]
    readers.append((by_speaker_folder, run.speech))
    entries = [entry for read, folders in readers for folder in folders for entry in read(folder)]
    link(entries, run.target)


if __name__ == "__main__":
    main()
