"""What an output takes after in the file that its sound came from."""

from contextlib import suppress
from typing import NamedTuple

import av

from voxprior.audio import containers, demux
from voxprior.audio.source import Source
from voxprior.errors import InvalidInput

ENDINGS = {"matroska": "mkv", "mpegts": "ts", "mpeg": "mpg"}  # where they are not FFmpeg's names
BRANDS = {"qt  ": "mov", "M4A ": "m4a", "M4B ": "m4b"}
MEASURED_PACKETS = 30_000  # about ten minutes


class Origin(NamedTuple):
    ending: str = "wav"  # the usual one for its container
    codec: str = ""
    bit_rate: int = 0  # if it is lossy
    layout: tuple[str, ...] = ()
    readable: bool = False  # by FFmpeg, so that tags and other streams can be copied
    video: bool = False

    @classmethod
    def of(cls, source: Source) -> Origin:
        if not source.file:
            return cls()
        with suppress(InvalidInput), demux.opened(source.file) as container:
            demux.default_track(container)
            stream, kind = container.streams.audio[source.track], demux.kind_of(container)
            coder, ending = stream.codec_context, ENDINGS.get(kind, kind)
            video = demux.has_video(container)
            if kind == "mov":
                plain = "mp4" if video else "m4a"
                brand = container.metadata.get("major_brand", "qt  ")
                ending = BRANDS.get(brand, "mp4" if brand == "isom" else plain)
            elif kind == "matroska" and b"webm" in containers.read(source.file, 0, 64):
                ending = "webm"
            elif kind == "ogg" and coder.codec.canonical_name == "opus":
                ending = "opus"
            lossy = coder.codec.lossy and not coder.name.startswith(("pcm", "adpcm"))
            stated = coder.bit_rate if kind == "mov" else 0  # others state a first frame's, or none
            bit_rate = (stated or _measured_bit_rate(container, stream)) if lossy else 0
            layout = tuple(channel.name for channel in coder.layout.channels)
            return cls(ending, coder.codec.canonical_name, bit_rate, layout, True, video)
        return cls()


def _measured_bit_rate(container: av.container.InputContainer, stream: av.AudioStream) -> int:
    size = ticks = 0
    with suppress(av.FFmpegError):
        for _, packet in zip(range(MEASURED_PACKETS), container.demux(stream), strict=False):
            size, ticks = size + packet.size, ticks + (packet.duration or 0)
    return round(8 * size / (ticks * stream.time_base)) if ticks and stream.time_base else 0
