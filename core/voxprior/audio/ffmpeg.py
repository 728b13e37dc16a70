"""Compressed audio and the sound track of video, through PyAV."""

import itertools
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from typing import IO

import av
import numpy as np
from av.container import InputContainer

from voxprior.audio import containers
from voxprior.audio.source import BLOCK_FRAMES
from voxprior.errors import InvalidInput, UnreadableAudio

# Self-contained media only. Playlists and concat lists are not here, and no protocol is
# allowed, so a file can never make FFmpeg open another file or an address.
DEMUXERS = "aac,ac3,aiff,amr,asf,au,avi,caf,eac3,flac,matroska,mov,mp3,mpeg,mpegts,ogg,w64,wav,wv"
SANDBOX = {"format_whitelist": DEMUXERS, "protocol_whitelist": "none"}
STATE_THEIR_LENGTH = {"flac", "mov", "matroska"}
LOSSLESS_SUBTYPES = {"s32": "PCM_24", "flt": "FLOAT", "dbl": "DOUBLE"}
KNOWN_OTHERS = {
    b"%PDF": "It is a PDF document.",
    b"PK\x03\x04": "It is a ZIP archive.",
    b"#EXTM3U": "It is a playlist; send the audio itself.",
    b"ffconcat": "It is a concat list; send the audio itself.",
    b"RIFF": "Its WAV header is cut short or damaged.",
    b"ftyp": "It is an MP4 or M4A file whose index is missing, as when a recording is cut short.",
}


class FfmpegSource:
    def __init__(self, file: IO[bytes], subtype: str | None) -> None:
        self._file = file
        self.damaged = containers.is_cut_ogg(file)
        has_length_frame = containers.mp3_states_its_length(file)
        with self._open() as (container, stream):
            kind = container.format.name.split(",")[0]
            trusted = kind in STATE_THEIR_LENGTH or (kind == "mp3" and has_length_frame)
            self._stated_seconds = _stated_seconds(container, stream) if trusted else 0
            seconds = self._stated_seconds or _packet_seconds(container, stream)
            lossless = stream.codec_context.codec.lossless and not stream.codec_context.codec.lossy
        with closing(self._frames()) as frames:
            first = next(frames, None)
        if first is None:
            raise InvalidInput("empty_audio", "The audio stream holds no samples that decode.")
        self.rate, self.channels = first.sample_rate, first.layout.nb_channels
        self._layout = first.layout
        self.expected_frames = int(seconds * self.rate)
        depth = LOSSLESS_SUBTYPES.get(first.format.packed.name) if lossless else None
        self.subtype = subtype or depth or "PCM_16"

    def blocks(self) -> Iterator[np.ndarray]:
        total = 0
        # Files that were joined end to end can change their rate or layout on the way.
        for _, frames in itertools.groupby(
            self._frames(), lambda frame: (frame.sample_rate, frame.layout.name, frame.format.name)
        ):
            converter = av.AudioResampler("flt", self._layout, self.rate, BLOCK_FRAMES)
            for frame in itertools.chain(frames, [None]):
                for block in converter.resample(frame):
                    total += block.samples
                    yield block.to_ndarray().reshape(-1, self.channels)
        self.damaged |= total / self.rate < self._stated_seconds - 0.25

    def _frames(self) -> Generator[av.AudioFrame]:
        with self._open() as (container, stream):
            try:
                for packet in container.demux(stream):
                    try:
                        frames = stream.decode(packet)
                    except av.FFmpegError:
                        # A tag at the end of the file is no damage.
                        self.damaged |= not bytes(packet).startswith((b"TAG", b"ID3", b"APETAG"))
                        continue
                    for frame in frames:
                        frame.pts = None
                        yield frame
            except av.FFmpegError:
                self.damaged = True

    @contextmanager
    def _open(self) -> Iterator[tuple[InputContainer, av.AudioStream]]:
        self._file.seek(0)
        try:
            container = av.open(containers.Overlay(self._file), "r", options=SANDBOX)
        except av.FFmpegError:
            raise self._unreadable() from None
        with container:
            streams = [stream for stream in container.streams.audio if stream.codec_context]
            if not streams:
                raise InvalidInput("no_audio_stream", "The file has no audio stream that decodes.")
            default = av.stream.Disposition.default
            yield container, max(streams, key=lambda stream: default in stream.disposition)

    def _unreadable(self) -> UnreadableAudio:
        self._file.seek(0)
        head = self._file.read(8)
        cause = next((text for mark, text in KNOWN_OTHERS.items() if mark in head), "")
        return UnreadableAudio(
            "unreadable_audio",
            " ".join(filter(None, ["The file cannot be read as audio.", cause]))
            + " WAV, FLAC, AIFF, MP3, Ogg, Opus, M4A, AAC, WebM, AMR, MP4 and MOV can be.",
        )


def _stated_seconds(container: InputContainer, stream: av.AudioStream) -> float:
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    # The container's length is its longest stream's, which may be the video.
    return (container.duration or 0) / av.time_base if len(container.streams) == 1 else 0


def _packet_seconds(container: InputContainer, stream: av.AudioStream) -> float:
    """Adds up packets without decoding them, so that a long file is refused quickly."""
    ticks = 0
    with suppress(av.FFmpegError):
        for packet in container.demux(stream):
            ticks += packet.duration or 0
    return float(ticks * (stream.time_base or 0))
