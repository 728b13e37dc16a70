"""Carries over what a file holds besides the sound: tags, cover, chapters and other streams."""

import base64
import re
import struct
from collections.abc import Iterator, Mapping
from contextlib import suppress

import av
from av.container import InputContainer, OutputContainer
from av.stream import Stream

from voxprior.audio import clock, demux
from voxprior.errors import InvalidInput

# These describe the old encoding, or the old level.
STALE = re.compile(
    "encoder|major_brand|minor_version|compatible_brands|vendor_id|duration|bps|number_of_"
    "|_statistics|replaygain|r128_|itun(smpb|norm)|waveformatextensible",
    re.IGNORECASE,
)
COVERS = {"mp3", "flac", "mp4", "aiff"}  # muxers that take one as a stream
PICTURE_TYPES, FRONT_COVER = {"mjpeg": "image/jpeg", "png": "image/png"}, 3


def tags_of(container: InputContainer, track: int) -> dict[str, str]:
    own = container.streams.audio[track].metadata if demux.kind_of(container) == "ogg" else {}
    return _fresh(container.metadata | own)


def _fresh(tags: Mapping[str, str]) -> dict[str, str]:
    return {name: text for name, text in tags.items() if not STALE.match(name)}


class Copier:
    """From `source` to `target`. With `whole`, every stream but the sound that is replaced."""

    def __init__(
        self, source: InputContainer, track: int, target: OutputContainer, whole: bool
    ) -> None:
        self._source, self._target, self._whole = source, target, whole
        self._replaced = source.streams.audio[track]
        self._copies: dict[int, Stream] = {}
        self._covers: list[av.Packet] = []
        self._packets: Iterator[av.Packet] = iter([])
        target.metadata.update(tags_of(source, track))
        target.set_chapters(source.chapters())

    def add_streams(self, *, before: bool) -> None:
        """Those that come before the sound, or after it, so that all keep their order."""
        for stream in self._source.streams:
            if stream is self._replaced or (stream.index < self._replaced.index) != before:
                continue
            if self._whole and not demux.is_cover(stream):
                self._copy(stream)

    def describe(self, sound: Stream) -> None:
        """The new sound takes the old one's language and name. Covers come last."""
        if self._whole:
            sound.metadata.update(_fresh(self._replaced.metadata))
            sound.disposition = self._replaced.disposition
        covers = [stream for stream in self._source.streams.video if demux.is_cover(stream)]
        for stream, packet in zip(covers, self._source.demux(*covers), strict=False):
            self._add_cover(stream, packet)

    def start(self) -> None:
        self._target.mux(self._covers)
        if self._copies:
            self._packets = self._source.demux([self._source.streams[n] for n in self._copies])

    def catch_up(self, seconds: float) -> None:
        """Copy packets until one passes this time, so that the streams are interleaved."""
        while packet := self._next():
            time = float((packet.dts or packet.pts or 0) * (packet.time_base or 0))
            packet.stream = self._copies[packet.stream_index]
            self._target.mux(packet)
            if time > seconds:
                return

    def _next(self) -> av.Packet | None:
        with suppress(av.FFmpegError):  # where a file is cut short, as the sound was
            return next((packet for packet in self._packets if packet.size), None)
        return None

    def _copy(self, stream: Stream) -> None:
        if stream.type not in ("video", "audio", "subtitle", "attachment"):
            return  # time codes and chapter tracks, which the muxer writes anew, and telemetry
        try:
            copy = self._target.add_stream_from_template(stream, opaque=True)
        except ValueError as error:
            detail = f"format: the input's {stream.type} cannot be copied into it ({error})."
            raise InvalidInput("invalid_option", detail) from None
        copy.metadata.update(stream.metadata)
        copy.disposition = stream.disposition
        if stream.type != "attachment":
            self._copies[stream.index] = copy

    def _add_cover(self, stream: av.VideoStream, packet: av.Packet) -> None:
        muxer, picture = self._target.format.name, bytes(packet)
        if not (kind := PICTURE_TYPES.get(stream.codec_context.name)):
            return
        if muxer == "ogg":
            size = stream.codec_context.width, stream.codec_context.height
            head = struct.pack(">II", FRONT_COVER, len(kind)) + kind.encode()
            block = head + struct.pack(">6I", 0, *size, 24, 0, len(picture)) + picture
            self._target.metadata.setdefault(
                "METADATA_BLOCK_PICTURE", base64.b64encode(block).decode()
            )
        elif muxer == "matroska":
            name = stream.metadata.get("filename", f"cover.{kind.removeprefix('image/')}")
            self._target.add_attachment(name, kind, picture)
        elif muxer in COVERS:
            copy = self._target.add_stream_from_template(stream, opaque=True)
            copy.metadata.update({"comment": "Cover (front)"} | stream.metadata)
            copy.disposition, packet.stream, packet.pts, packet.dts = stream.disposition, copy, 0, 0
            self._covers.append(packet)


def first_time(container: InputContainer, track: int) -> float:
    """The container's time for the first sample of the decoded sound, silence included."""
    stream = container.streams.audio[track]
    for packet in container.demux(stream):
        with suppress(av.FFmpegError):
            for frame in stream.decode(packet):
                return clock.origin(container, stream, frame)
    return 0
