"""Compressed audio and the sound track of video, through PyAV."""

from collections.abc import Iterator
from contextlib import suppress
from typing import IO

import av
import numpy as np
from av.container import InputContainer

from voxprior.audio import clock, containers, demux
from voxprior.audio.source import BLOCK_FRAMES, check_track
from voxprior.errors import InvalidInput, UnreadableAudio

STATE_THEIR_LENGTH = {"flac", "mov", "matroska"}
LOSSLESS_SUBTYPES = {"s32": "PCM_24", "flt": "FLOAT", "dbl": "DOUBLE"}


class FfmpegSource:
    def __init__(self, file: IO[bytes], track: int | None, subtype: str | None = None) -> None:
        self.file, self._links = file, containers.ogg_links(file)
        self.damaged = containers.is_cut_ogg(file)
        with demux.opened(file, self._links[0]) as container:
            self.tracks, default = len(container.streams.audio), demux.default_track(container)
            check_track(track, self.tracks)
            self.track = default if track is None else track
            stream, kind = container.streams.audio[self.track], demux.kind_of(container)
            if not stream.codec_context:
                raise InvalidInput("no_audio_stream", f"Track {track} has an unknown codec.")
            if (first := next(self._frames(container), None)) is None:
                raise InvalidInput("empty_audio", "The audio stream holds no samples that decode.")
            lead = (first.time or 0) - clock.origin(container, stream, first)
            counted = kind == "mp3" and containers.mp3_states_its_length(file)
            stated = _stated_seconds(container, stream) * (kind in STATE_THEIR_LENGTH or counted)
            lossless = stream.codec_context.codec.lossless and not stream.codec_context.codec.lossy
            alone = len(container.streams) == len(self._links) == 1
        self._stated_seconds = stated and stated + lead
        sound, spanned = (stated, stated) if stated else self._packet_seconds()
        self.rate, self.channels = first.sample_rate, first.layout.nb_channels
        self._layout = first.layout
        self.expected_frames = int((lead + max(sound, spanned)) * self.rate)
        depth = LOSSLESS_SUBTYPES.get(first.format.packed.name) if lossless else None
        self.subtype = subtype or depth or "PCM_16"
        seamless = spanned - sound < clock.TOLERANCE and not self.damaged
        self.is_plain = alone and seamless and self.channels <= 2

    def blocks(self) -> Iterator[np.ndarray]:
        total = 0
        for container in self._containers():
            for block in self._link_blocks(container):
                total += len(block)
                yield block
        self.damaged |= total / self.rate < self._stated_seconds - 0.25

    def _link_blocks(self, container: InputContainer) -> Iterator[np.ndarray]:
        converter, form, surplus = av.AudioResampler(), None, 0

        def convert(frame: av.AudioFrame | None) -> Iterator[np.ndarray]:
            nonlocal surplus
            parts: list[av.AudioFrame] = converter.resample(frame) if form else []
            for part in parts:
                block = part.to_ndarray().reshape(-1, self.channels)
                yield block[surplus:]
                surplus = max(surplus - len(block), 0)

        stream = container.streams.audio[self.track]
        for slip, frame in clock.with_slips(container, stream, self._frames(container)):
            # Files that were joined end to end can change their rate or layout on the way.
            if (own := (frame.sample_rate, frame.layout.name, frame.format.name)) != form or slip:
                yield from convert(None)
                form, converter = (
                    own,
                    av.AudioResampler("flt", self._layout, self.rate, BLOCK_FRAMES),
                )
                surplus += max(-(missing := round(slip * self.rate)), 0)
                for left in range(missing, 0, -BLOCK_FRAMES):
                    yield np.zeros((min(left, BLOCK_FRAMES), self.channels), np.float32)
            frame.pts = None
            yield from convert(frame)
        yield from convert(None)

    def _frames(self, container: InputContainer) -> Iterator[av.AudioFrame]:
        stream = container.streams.audio[self.track]
        try:
            for packet in _packets(container, stream):
                try:
                    yield from stream.decode(packet)
                except av.FFmpegError:
                    # A tag at the end of the file is no damage.
                    self.damaged |= not bytes(packet).startswith((b"TAG", b"ID3", b"APETAG"))
        except av.FFmpegError:
            self.damaged = True

    def _containers(self) -> Iterator[InputContainer]:
        for link in self._links:
            try:
                with demux.opened(self.file, link) as container:
                    streams = container.streams.audio
                    if self.track < len(streams) and streams[self.track].codec_context:
                        yield container
            except UnreadableAudio:
                self.damaged = True

    def _packet_seconds(self) -> tuple[float, float]:
        """Of sound, and from its start to its end. Nothing is decoded, so refusals are quick."""
        sound = spanned = 0.0
        for container in self._containers():
            stream, ticks, first, last = container.streams.audio[self.track], 0, None, 0
            with suppress(av.FFmpegError):
                for packet in _packets(container, stream):
                    ticks += packet.duration or 0
                    if packet.pts is not None:
                        first = packet.pts if first is None else first
                        last = packet.pts + (packet.duration or 0)
            steady = demux.kind_of(container) in clock.TIMED - clock.BROADCAST
            sound += float(ticks * (stream.time_base or 0))
            spanned += float((last - (first or 0)) * (stream.time_base or 0)) * steady
        return sound, spanned


def _packets(container: InputContainer, stream: av.AudioStream) -> Iterator[av.Packet]:
    for other in container.streams:
        if other is not stream:
            other.discard = av.stream.Discard.all  # so that a video's pictures are not even read
    return container.demux(stream)


def _stated_seconds(container: InputContainer, stream: av.AudioStream) -> float:
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    # The container's length is its longest stream's, which may be the video.
    return (container.duration or 0) / av.time_base if len(container.streams) == 1 else 0
