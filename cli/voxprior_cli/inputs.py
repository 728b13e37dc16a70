"""From the files and folders on a command line to recordings, and the names of their outputs."""

import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from voxprior.errors import InvalidInput
from voxprior.files import File, container_of
from voxprior_cli.report import complain

STANDARD = Path("-")
NOT_MEDIA = ("unreadable_audio", "no_audio_stream", "empty_audio")


def source_of(path: Path) -> File:
    return sys.stdin.buffer if path == STANDARD else path


def target_of(path: Path) -> File:
    return sys.stdout.buffer if path == STANDARD else path


def is_one_file(paths: Sequence[Path]) -> bool:
    return len(paths) == 1 and not paths[0].is_dir()


def files_in(folder: Path) -> list[Path]:
    """At any depth, but for hidden ones."""
    found = (path for path in folder.rglob("*") if path.is_file())
    return sorted(
        p for p in found if not any(part[0] == "." for part in p.relative_to(folder).parts)
    )


def recordings(paths: Sequence[Path], outputs: Sequence[Path] = ()) -> dict[Path, Path]:
    """Each recording, and its name below the folder that was named. Earlier `outputs` are left."""
    if is_one_file(paths):
        return {paths[0]: Path(paths[0].name)}
    found, several = {}, sum(path.is_dir() for path in paths) > 1
    for path in paths:
        if path == STANDARD or not (path.is_dir() or path.is_file()):
            raise InvalidInput("invalid_option", "A pipe must be the only input.")
        inside = [o.resolve() for o in outputs if path.resolve() in o.resolve().parents]
        for file in files_in(path) if path.is_dir() else [path]:
            if not any(file.resolve().is_relative_to(output) for output in inside):
                name = file.relative_to(path if path.is_dir() else path.parent)
                found[file] = path.resolve().name / name if several and path.is_dir() else name
    if not (found := {file: name for file, name in found.items() if _is_media(file)}):
        raise InvalidInput(
            "empty_folder", f"There are no recordings in {' '.join(map(str, paths))}."
        )
    return found


def stems(names: dict[Path, Path], endings: bool = False) -> dict[Path, Path]:
    """Names for outputs, which keep their `endings` only where they would otherwise be alike."""
    alike = Counter(str(x).lower() for name in names.values() for x in {name, name.with_suffix("")})
    found, taken = {}, set()
    for path, name in names.items():
        stem = (
            name
            if endings or alike[str(name.with_suffix("")).lower()] > 1
            else name.with_suffix("")
        )
        first, number = stem, 1
        while str(stem).lower() in taken:  # namesakes from different folders
            stem = first.with_stem(f"{first.stem}-{(number := number + 1)}")
        taken.add(str(stem).lower())
        found[path] = stem
    return found


def _is_media(path: Path) -> bool:
    """A file that is named like media is never skipped, so that a damaged one is reported."""
    if container_of(path):
        return True
    from voxprior.audio.decode import open_source

    try:
        with path.open("rb") as file:
            open_source(file)
    except InvalidInput as error:
        if error.code in NOT_MEDIA:
            complain("skipped, as it is not a recording.", path)
            return False
    except OSError:
        pass  # its job will say why
    return True
