"""What the decoders overlook in WAV, Ogg and MP3 headers."""

import io
import re
from typing import IO, Any, Literal

CHUNK_START = re.compile(rb"[A-Za-z_][A-Za-z0-9_ ]{3}")
LARGEST_OGG_PAGE = 65307


class Overlay(io.RawIOBase):
    """A file with a few bytes replaced, and with no name that could sway a decoder."""

    def __init__(self, file: IO[bytes], offset: int = 0, patch: bytes = b"") -> None:
        self._file, self._offset, self._patch = file, offset, patch

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        try:
            return self._file.seek(offset, whence)
        except (OSError, ValueError):  # a damaged header points before the start
            return -1

    def readinto(self, buffer: Any) -> int:
        start = self._file.tell()
        data = bytearray(self._file.read(len(buffer)))
        for position, byte in enumerate(self._patch, self._offset - start):
            if 0 <= position < len(data):
                data[position] = byte
        buffer[: len(data)] = data
        return len(data)


def with_true_wav_size(file: IO[bytes]) -> IO[bytes]:
    """Correct the data size of a WAV whose writer never came back to it; leave others alone."""
    end = file.seek(0, io.SEEK_END)
    head = _read(file, 0, 12)
    if head[:4] not in (b"RIFF", b"RIFX") or head[8:] != b"WAVE":
        return file
    order: Literal["little", "big"] = "little" if head[:4] == b"RIFF" else "big"
    position = 12
    for _ in range(1000):
        header = _read(file, position, 8)
        size, position = int.from_bytes(header[4:], order), position + 8
        if header[:4] == b"data" and len(header) == 8:
            break
        position += size + size % 2
    else:
        return file
    after = position + size
    placeholder = size >= 0x7FFF0000 and after > end
    stale = after + 8 < end and not any(
        _is_metadata(_read(file, at, 8), end - at - 8, order) for at in (after, after + 1)
    )
    if not (placeholder or stale):
        return file
    true_size = min(end - position, 0xFFFFFFFF).to_bytes(4, order)
    return io.BufferedReader(Overlay(file, position - 4, true_size))


def _is_metadata(header: bytes, room: int, order: Literal["little", "big"]) -> bool:
    if header.startswith((b"ID3", b"TAG", b"LIST")):
        return True
    return bool(CHUNK_START.match(header)) and int.from_bytes(header[4:], order) <= room


def is_one_whole_ogg_stream(file: IO[bytes]) -> bool:
    """libsndfile stops at the end of the first of several chained streams."""
    return not is_cut_ogg(file) and _last_ogg_page(file)[14:18] == _read(file, 14, 4)


def is_cut_ogg(file: IO[bytes]) -> bool:
    if _read(file, 0, 4) != b"OggS":
        return False
    page = _last_ogg_page(file)
    return len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]])


def mp3_states_its_length(file: IO[bytes]) -> bool:
    """Without a Xing, Info or VBRI frame, an MP3's length is a guess from its first bit rate."""
    head = _read(file, 0, 10)
    tag = sum(byte << 7 * (3 - i) for i, byte in enumerate(head[6:])) if head[:3] == b"ID3" else 0
    return bool(re.search(rb"Xing|Info|VBRI", _read(file, tag, 512)))


def _last_ogg_page(file: IO[bytes]) -> bytes:
    tail = _read(file, max(0, file.seek(0, io.SEEK_END) - LARGEST_OGG_PAGE), LARGEST_OGG_PAGE)
    return tail[tail.rfind(b"OggS") :]


def _read(file: IO[bytes], position: int, size: int) -> bytes:
    file.seek(position)
    return file.read(size)
