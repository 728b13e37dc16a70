"""What the decoders overlook in WAV, Ogg and MP3 headers."""

import io
import re
from typing import IO, Any, Literal

CHUNK_START = re.compile(rb"[A-Za-z_][A-Za-z0-9_ ]{3}")
LARGEST_OGG_PAGE = 65307
FIRST_OGG_PAGE = re.compile(rb"OggS\0\x02\0{8}")
SCAN_BYTES = 1 << 20


class View(io.RawIOBase):
    """A file, or a `span` of one, with a position of its own and no name to sway a decoder.

    `patch` replaces the bytes at `offset`.
    """

    def __init__(
        self, file: IO[bytes], span: range | None = None, offset: int = 0, patch: bytes = b""
    ) -> None:
        self._file, self._span = file, span or range(file.seek(0, io.SEEK_END))
        self._offset, self._patch, self._at = offset, patch, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if (position := offset + [0, self._at, len(self._span)][whence]) < 0:
            return -1  # a damaged header points before the start
        self._at = position
        return position

    def readinto(self, buffer: Any) -> int:
        wanted = self._span[self._at : self._at + len(buffer)]
        data = bytearray(read(self._file, wanted.start, len(wanted)))
        for position, byte in enumerate(self._patch, self._offset - self._at):
            if 0 <= position < len(data):
                data[position] = byte
        buffer[: len(data)] = data
        self._at += len(data)
        return len(data)


def with_true_wav_size(file: IO[bytes]) -> IO[bytes]:
    """Correct the data size of a WAV whose writer never came back to it; leave others alone."""
    end = file.seek(0, io.SEEK_END)
    head = read(file, 0, 12)
    if head[:4] not in (b"RIFF", b"RIFX") or head[8:] != b"WAVE":
        return file
    order: Literal["little", "big"] = "little" if head[:4] == b"RIFF" else "big"
    position = 12
    for _ in range(1000):
        header = read(file, position, 8)
        size, position = int.from_bytes(header[4:], order), position + 8
        if header[:4] == b"data" and len(header) == 8:
            break
        position += size + size % 2
    else:
        return file
    after = position + size
    placeholder = size >= 0x7FFF0000 and after > end
    stale = after + 8 < end and not any(
        _is_metadata(read(file, at, 8), end - at - 8, order) for at in (after, after + 1)
    )
    if not (placeholder or stale):
        return file
    true_size = min(end - position, 0xFFFFFFFF).to_bytes(4, order)
    return io.BufferedReader(View(file, None, position - 4, true_size))


def _is_metadata(header: bytes, room: int, order: Literal["little", "big"]) -> bool:
    if header.startswith((b"ID3", b"TAG", b"LIST")):
        return True
    return bool(CHUNK_START.match(header)) and int.from_bytes(header[4:], order) <= room


def ogg_links(file: IO[bytes]) -> list[range]:
    """The bytes of each of the recordings that an Ogg file chains. Any other file is one."""
    end, starts, expected = file.seek(0, io.SEEK_END), [0], 0
    for offset in range(0, end if read(file, 0, 4) == b"OggS" else 0, SCAN_BYTES):
        for found in FIRST_OGG_PAGE.finditer(read(file, offset, SCAN_BYTES + 13)):
            if (at := offset + found.start()) != expected:  # one link's first pages lie together
                starts.append(at)
            expected = at + _ogg_page_size(read(file, at, 27 + 255))
    return list(map(range, starts, [*starts[1:], end], strict=False))


def is_cut_ogg(file: IO[bytes]) -> bool:
    if read(file, 0, 4) != b"OggS":
        return False
    tail = read(file, max(0, file.seek(0, io.SEEK_END) - LARGEST_OGG_PAGE), LARGEST_OGG_PAGE)
    page = tail[tail.rfind(b"OggS") :]
    return len(page) < _ogg_page_size(page)


def mp3_states_its_length(file: IO[bytes]) -> bool:
    """Without a Xing, Info or VBRI frame, an MP3's length is a guess from its first bit rate."""
    head = read(file, 0, 10)
    tag = sum(byte << 7 * (3 - i) for i, byte in enumerate(head[6:])) if head[:3] == b"ID3" else 0
    return bool(re.search(rb"Xing|Info|VBRI", read(file, tag, 512)))


def _ogg_page_size(page: bytes) -> int:
    segments = sum(page[26:27])
    return 27 + segments + sum(page[27 : 27 + segments])


def read(file: IO[bytes], position: int, size: int) -> bytes:
    file.seek(position)
    return file.read(size)
