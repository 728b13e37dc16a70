"""The files that users name: reading them, and writing them safely."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, get_args

from voxprior.errors import InvalidInput, VoxpriorError, is_disk_full
from voxprior.options import AudioFormat, Delivery, parse

File = str | os.PathLike[str] | IO[bytes]
# By the ending of an output's name: the container that it promises.
_ENDINGS = "wav flac opus mp3 m4a m4b mp4 mov mkv webm ogg avi ts mpg asf aac ac3 eac3 wv w64"
CONTAINERS = {name: name for name in [*_ENDINGS.split(), "aiff", "au", "caf"]}
CONTAINERS |= {"m4v": "mp4", "3gp": "mp4", "mka": "mkv", "oga": "ogg", "aif": "aiff", "wma": "asf"}
CONTAINERS |= {"wmv": "asf", "mts": "ts", "m2ts": "ts", "mpeg": "mpg", "amr": "amr"}
ALIKE = [{"opus", "ogg"}, {"m4a", "m4b", "mp4"}]


def path_of(file: object) -> Path | None:
    """An open file's too, if it has one."""
    name = file if isinstance(file, str | os.PathLike) else getattr(file, "name", None)
    return Path(name) if isinstance(name, str | os.PathLike) else None


def container_of(file: File) -> str | None:
    path = path_of(file)
    return CONTAINERS.get(path.suffix[1:].lower()) if path else None


def check_name(output: File, format: str) -> None:
    named = container_of(output)
    if named and named != format != "same" and not any({named, format} <= x for x in ALIKE):
        detail = f"{path_of(output)} would hold {format}, which is not what its ending says."
        raise InvalidInput("invalid_option", f"{detail} Change the ending, or the format.")


def delivery_for(output: File, format: AudioFormat | None, bitrate: int | None) -> Delivery:
    """Without `format`, the name's ending decides, and a video's means `same`."""
    named = container_of(output)
    if not format and not named and isinstance(output, str | os.PathLike):
        detail = (
            f"{output} must end in .wav .flac .opus .mp3 .m4a .mp4 or the like, or give a format."
        )
        raise InvalidInput("invalid_option", detail)
    usual = "opus" if named == "ogg" else named or "wav"
    chosen = format or (usual if usual in get_args(AudioFormat) else "same")
    check_name(output, chosen)
    return parse(Delivery, {"format": chosen, "bitrate": bitrate})


@contextmanager
def reading(source: File) -> Iterator[IO[bytes]]:
    """A file that can be read more than once, as a pipe cannot."""
    with (
        Path(source).open("rb")
        if isinstance(source, str | os.PathLike)
        else nullcontext(source) as file
    ):
        if file.seekable():
            yield file
        else:
            with TemporaryFile() as copy:
                shutil.copyfileobj(file, copy)
                yield copy


def refuse_overwrite(outputs: Iterable[object], inputs: Iterable[object]) -> None:
    """By identity, so that links and other spellings of a path are caught too."""

    def identity(path: Path) -> tuple[int, int]:
        return path.stat().st_dev, path.stat().st_ino

    sources = {identity(path) for path in map(path_of, inputs) if path and path.exists()}
    for output in map(path_of, outputs):
        if output and output.exists() and identity(output) in sources:
            raise InvalidInput("invalid_option", f"{output} is an input, and is never overwritten.")


@contextmanager
def replacing(target: File) -> Iterator[IO[bytes]]:
    """A file that takes `target`'s place, or is copied to it, only once it is complete."""
    if not isinstance(target, str | os.PathLike):
        with TemporaryFile() as whole:
            yield whole
            whole.seek(0)
            shutil.copyfileobj(whole, target)
        return
    if (path := Path(target)).exists() and not path.is_file():
        raise InvalidInput("invalid_option", f"{path} is not a regular file.")
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".voxprior-{secrets.token_hex(6)}")
    try:
        with partial.open("x+b") as file:
            yield file
        partial.replace(path)
    except OSError as error:
        if not is_disk_full(error):
            raise
        detail = (
            f"There is no room on the disk for {path} ({error.strerror}), so none of it is kept."
        )
        raise VoxpriorError("disk_full", detail) from None
    finally:
        partial.unlink(missing_ok=True)
