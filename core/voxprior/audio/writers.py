"""Samples into a file, through libsndfile or FFmpeg."""

import io
import struct
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from math import inf
from typing import IO, Any

import av
import numpy as np
import soundfile

from voxprior.audio import demux, trimmings
from voxprior.audio.formats import Form
from voxprior.audio.source import SAMPLE_BYTES, Source

Write = Callable[[np.ndarray], None]
WAV_BYTES = 0xFFFF0000  # past this, a WAV file's sizes need RF64
WAV_TAGS = {name: name for name in ("title", "artist", "album", "date", "comment", "genre")}
WAV_TAGS |= {"copyright": "copyright", "track": "tracknumber"}
MUXER_OPTIONS = {  # by ending
    "wav": {"rf64": "auto"},
    "mp3": {"id3v2_version": "3"},  # which Windows reads too
    "aiff": {"write_id3v2": "1"},
    "m4a": {"brand": "M4A "},
    "m4b": {"brand": "M4B "},
}
ENCODER_OPTIONS = {"aac": {"aac_coder": "fast"}}
SURROUND_OPTIONS = {"libopus": {"mapping_family": "1"}}  # or it shuffles five or seven channels
LAME_HOLDS = 80 * 1152  # samples, at most


class Output(io.FileIO):
    """Keeps a write's error for later, as both libraries lose some and garble the rest."""

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file.fileno(), "w", closefd=False)
        self._error: OSError | None = None
        self.truncate(self.seek(0))

    def write(self, data: Any) -> int:
        rest = memoryview(data)
        try:
            while rest:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self._error = error
        return len(data)

    def check(self) -> None:
        if self._error:
            raise self._error


@contextmanager
def plain_writer(file: Output, form: Form, like: Source, tagged: bool) -> Iterator[Write]:
    """WAV with the plain header that every program reads; or 8-bit FLAC, which FFmpeg lacks."""
    channels, subtype = len(form.layout), form.subtype if form.muxer == "wav" else "PCM_S8"
    large = like.expected_frames * channels * SAMPLE_BYTES[form.subtype] > WAV_BYTES
    container = "RF64" if large and form.muxer == "wav" else form.muxer
    bits = {"PCM_U8": 8, "PCM_16": 16}.get(form.subtype)

    def write(samples: np.ndarray) -> None:
        if bits:  # rounded here, as libsndfile rounds down for some formats and so adds an offset
            steps = np.minimum(np.rint(samples * 2 ** (bits - 1)), 2 ** (bits - 1) - 1)
            samples = steps.astype(np.int16) << (16 - bits)
        sound.write(samples)

    with soundfile.SoundFile(file, "w", form.rate, channels, subtype, None, container) as sound:
        if tagged and like.file:
            with demux.opened(like.file) as source:
                for name, text in trimmings.tags_of(source, like.track).items():
                    if text and name.lower() in WAV_TAGS:
                        setattr(
                            sound, WAV_TAGS[name.lower()], text.encode(errors="replace").decode()
                        )
        yield write


@contextmanager
def ffmpeg_writer(
    file: Output, form: Form, like: Source, tagged: bool, whole: bool
) -> Iterator[Write]:
    """With `whole`, the sound takes its track's place in a copy of the source's file."""
    with ExitStack() as stack:
        copier, position, layout = None, 0, "+".join(form.layout)
        source = stack.enter_context(demux.opened(like.file)) if tagged and like.file else None
        options = dict(MUXER_OPTIONS.get(form.ending, {}))
        if source and whole and any(name.startswith("com.") for name in source.metadata):
            options["movflags"] = "use_metadata_tags"  # a phone's own tags
        target = stack.enter_context(av.open(file, "w", form.muxer, container_options=options))
        if source:
            copier = trimmings.Copier(source, like.track, target, whole)
            copier.add_streams(before=True)
        options = dict(ENCODER_OPTIONS.get(form.encoder, {}))
        options |= SURROUND_OPTIONS.get(form.encoder, {}) if len(form.layout) > 2 else {}
        stream = target.add_stream(form.encoder, form.rate, options, layout=layout)
        assert isinstance(stream, av.AudioStream)
        stream.codec_context.bit_rate = form.bit_rate
        if form.encoder in ("flac", "alac", "wavpack"):
            depth = "s16" if SAMPLE_BYTES[form.subtype] <= 2 else "s32"
            stream.codec_context.format = depth if form.encoder == "flac" else f"{depth}p"
        if copier and like.file:
            copier.add_streams(before=False)
            copier.describe(stream)
            copier.start()
            if whole and len(target.streams) > 1:
                with demux.opened(like.file) as again:
                    position = round(trimmings.first_time(again, like.track) * form.rate)

        def write(samples: np.ndarray) -> None:
            nonlocal position
            for start in range(0, len(samples), form.rate):
                target.mux(_encode(stream, part := samples[start : start + form.rate], position))
                position += len(part)
                if copier:
                    copier.catch_up(position / form.rate)

        yield write
        target.mux(
            _drain(stream, position) if form.encoder == "libmp3lame" else stream.encode(None)
        )
        if copier:
            copier.catch_up(inf)


def _encode(stream: av.AudioStream, samples: np.ndarray, position: int) -> list[av.Packet]:
    coder, packed = stream.codec_context, np.ascontiguousarray(samples, np.float64).reshape(1, -1)
    frame = av.AudioFrame.from_ndarray(packed, "dbl", coder.layout)
    frame.sample_rate, frame.time_base, frame.pts = coder.rate, Fraction(1, coder.rate), position
    packets = stream.encode(frame)
    if stream.container.format.name == "mp3" and packets and (packets[0].pts or 0) < 0:
        _trim(packets[0], 0)  # the muxer reads the delay from one packet, and it can fill two
    return packets


def _drain(stream: av.AudioStream, end: int) -> list[av.Packet]:
    """LAME can hold more than FFmpeg has room to flush, so silence pushes the last of it out."""
    silence = np.zeros((LAME_HOLDS, stream.codec_context.layout.nb_channels))
    packets = [packet for packet in _encode(stream, silence, end) if (packet.pts or 0) < end]
    _trim(last := packets[-1], (last.pts or 0) + (last.duration or 0) - end)
    return packets


def _trim(packet: av.Packet, at_end: int) -> None:
    """Tell decoders to drop all that comes before time zero, and `at_end` samples."""
    kind = av.packet.packet_sidedata_type_from_literal("skip_samples")
    skipped = av.packet.PacketSideData(kind, 10)  # type: ignore[call-arg]
    skipped.update(struct.pack("<IIH", max(-(packet.pts or 0), 0), at_end, 0))
    packet.set_sidedata(skipped)
