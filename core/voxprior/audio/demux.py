"""Opens a file with FFmpeg, which may read nothing else."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import av
from av.container import InputContainer
from av.stream import Disposition, Stream

from voxprior.audio import containers
from voxprior.errors import InvalidInput, UnreadableAudio

# Self-contained media only. Playlists and concat lists are not here, and no protocol is
# allowed, so a file can never make FFmpeg open another file or an address.
DEMUXERS = "aac,ac3,aiff,amr,asf,au,avi,caf,eac3,flac,matroska,mov,mp3,mpeg,mpegts,ogg,w64,wav,wv"
SANDBOX = {"format_whitelist": DEMUXERS, "protocol_whitelist": "none"}
KNOWN_OTHERS = {
    b"%PDF": "It is a PDF document.",
    b"PK\x03\x04": "It is a ZIP archive.",
    b"#EXTM3U": "It is a playlist; send the audio itself.",
    b"ffconcat": "It is a concat list; send the audio itself.",
    b"RIFF": "Its WAV header is cut short or damaged.",
    b"ftyp": "It is an MP4 or M4A file whose index is missing, as when a recording is cut short.",
}


@contextmanager
def opened(file: IO[bytes], span: range | None = None) -> Iterator[InputContainer]:
    head = containers.read(file, 0, 12)
    # FFmpeg would search 16-bit WAV for DTS, for a third as long as a short clip takes to enhance.
    options = SANDBOX | ({"max_probe_packets": "1"} if head.endswith(b"WAVE") else {})
    try:
        container = av.open(containers.View(file, span), "r", options=options)
    except av.FFmpegError:
        cause = next((text for mark, text in KNOWN_OTHERS.items() if mark in head), "")
        raise UnreadableAudio(
            "unreadable_audio",
            " ".join(filter(None, ["The file cannot be read as audio.", cause]))
            + " WAV, FLAC, AIFF, MP3, Ogg, Opus, M4A, AAC, WebM, AMR, MP4 and MOV can be.",
        ) from None
    with container:
        yield container


def kind_of(container: InputContainer) -> str:
    return container.format.name.split(",")[0]


def default_track(container: InputContainer) -> int:
    usable = [n for n, stream in enumerate(container.streams.audio) if stream.codec_context]
    if not usable:
        raise InvalidInput("no_audio_stream", "The file has no audio stream that decodes.")
    return max(usable, key=lambda n: Disposition.default in container.streams.audio[n].disposition)


def is_cover(stream: Stream) -> bool:
    return Disposition.attached_pic in stream.disposition


def has_video(container: InputContainer) -> bool:
    return not all(map(is_cover, container.streams.video))
