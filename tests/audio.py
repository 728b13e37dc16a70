"""Audio for the tests: the synthetic examples, and files made from them."""

import io
from contextlib import suppress
from functools import cache
from pathlib import Path

import av
import numpy as np
import pytest
import scipy.signal
import soundfile
import soxr

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
SHARED = ROOT.parent / "shared"
BENCH = SHARED / "corpus" / "bench"
needs_corpus = pytest.mark.skipif(not BENCH.exists(), reason="needs the real speech in ../shared")


def clip_bytes(name):
    return next(EXAMPLES.glob(f"{name}.*")).read_bytes()


@cache
def clip(name, rate=16000):
    samples, own_rate = decoded(clip_bytes(name))
    samples = soxr.resample(samples, own_rate, rate)
    samples.flags.writeable = False
    return samples


def decoded(data):
    return soundfile.read(io.BytesIO(data), dtype="float32")


def hiss(shape, level, seed=0):
    return np.random.default_rng(seed).normal(0, level, shape).astype(np.float32)


def in_hiss(speech, snr_db, seed=0):
    return speech + hiss(speech.shape, speech.std() * 10 ** (-snr_db / 20), seed)


def decibels(samples):
    return 10 * np.log10(np.mean(np.square(samples, dtype=float)) + 1e-30)


def call():
    """Two talkers who take turns, each on their own channel."""
    first, second = clip("john-line"), clip("cori-line")
    sides = [np.pad(first, (0, len(second))), np.pad(second, (len(first), 0))]
    return np.column_stack(sides) + hiss((len(sides[0]), 2), 0.002)


def muxed(samples, rate, container, codec, *, video=False, bit_rate=None, **options):
    """Mono or stereo through FFmpeg's encoders. An MP4's index goes at its end."""
    buffer, planes = io.BytesIO(), np.ascontiguousarray(np.atleast_2d(samples.T), np.float32)
    layout = "mono" if len(planes) == 1 else "stereo"
    with av.open(buffer, "w", container, options=options) as file:
        pictures = file.add_stream("mpeg4", 5, width=32, height=32) if video else None
        stream = file.add_stream(codec, rate, layout=layout) if codec else None
        if stream:
            stream.codec_context.bit_rate = bit_rate or 64000
            frame = av.AudioFrame.from_ndarray(planes, "fltp", layout)
            frame.sample_rate, frame.pts = rate, 0
            file.mux(stream.encode(frame) + stream.encode(None))
        if pictures:
            file.mux(pictures.encode(av.VideoFrame(32, 32, "yuv420p")) + pictures.encode(None))
    return buffer.getvalue()


def picture(colour=200):
    """A small PNG."""
    coder = av.CodecContext.create("png", "w")
    coder.width, coder.height, coder.pix_fmt = 16, 16, "rgb24"
    frame = av.VideoFrame.from_ndarray(np.full((16, 16, 3), colour, np.uint8), "rgb24")
    return b"".join(map(bytes, coder.encode(frame) + coder.encode(None)))


def film(
    container, *tracks, codec="aac", video="mpeg4", layout="mono", tags=(), chapters=(), **more
):
    """Each track is a list of (start, samples at 48 kHz), with nothing in between."""
    buffer = io.BytesIO()
    with av.open(buffer, "w", container) as file:
        file.metadata.update(tags)
        file.set_chapters(list(chapters))
        pictures = file.add_stream(video, 5, width=32, height=32) if video else None
        streams = [file.add_stream(codec, 48000, layout=layout) for _ in tracks]
        for stream, language in zip(streams, ["eng", "ita"], strict=False):
            stream.metadata["language"] = language
            stream.codec_context.bit_rate = more.get(
                "bit_rate", 64000 * stream.codec_context.layout.nb_channels
            )
        packets = []
        if "cover" in more:
            cover = file.add_stream("png", 1, width=16, height=16, pix_fmt="rgb24")
            cover.disposition = av.stream.Disposition.attached_pic
            packets.append(av.Packet(more["cover"]))
            packets[0].stream, packets[0].pts, packets[0].dts = cover, 0, 0
        for stream, pieces in zip(streams, tracks, strict=True):
            whole = np.concatenate([samples for _, samples in pieces])
            planes = np.ascontiguousarray(np.atleast_2d(whole.T), np.float32)
            frame = av.AudioFrame.from_ndarray(planes, "fltp", layout)
            frame.sample_rate, frame.pts = 48000, 0
            starts = np.cumsum([0, *(len(samples) for _, samples in pieces[:-1])])
            for packet in stream.encode(frame) + stream.encode(None):
                piece = max(np.searchsorted(starts, packet.pts, "right") - 1, 0)
                jitter = more.get("jitter", lambda: 0)() if packet.pts > 0 else 0
                shift = round((pieces[piece][0] + jitter) * 48000) - int(starts[piece])
                packet.pts = packet.dts = packet.pts + shift
                packets.append(packet)
        end = max(pieces[-1][0] + len(pieces[-1][1]) / 48000 for pieces in tracks)
        for number in range(round(5 * end) if pictures else 0):
            frame = av.VideoFrame.from_ndarray(
                np.full((32, 32, 3), number % 256, np.uint8), "rgb24"
            )
            packets += pictures.encode(frame)
        file.mux(packets + (pictures.encode(None) if pictures else []))
    return buffer.getvalue()


def filtered(data, *filters, track=0):
    """The frames that FFmpeg's own filters make of a file's sound."""
    with av.open(io.BytesIO(data)) as file:
        graph = av.filter.Graph()
        source = graph.add_abuffer(template=file.streams.audio[track])
        graph.link_nodes(source, *(graph.add(*each) for each in filters), graph.add("abuffersink"))
        for frame in [*file.decode(audio=track), None]:
            graph.push(frame)
            with suppress(av.BlockingIOError, av.EOFError):
                while True:
                    yield graph.pull()


def played(data, track=0):
    """(frames, channels) at 48 kHz, as FFmpeg puts it on the container's clock; and the layout."""
    clocked = "aresample", "48000:async=1:min_hard_comp=0.01:first_pts=0:osf=flt"
    frames = list(filtered(data, clocked, track=track))
    names = [channel.name for channel in frames[0].layout.channels]
    return np.concatenate([f.to_ndarray().reshape(-1, len(names)) for f in frames]), names


def metered(data):
    """FFmpeg's own loudness and true peak."""
    readings = [frame.metadata for frame in filtered(data, ("ebur128", "metadata=1:peak=true"))]
    last = [reading for reading in readings if "lavfi.r128.I" in reading][-1]
    return float(last["lavfi.r128.I"]), 20 * np.log10(float(last["lavfi.r128.true_peak"]))


def lag(first, second):
    """Of `second` behind `first`, in seconds at 48 kHz."""
    return (scipy.signal.correlate(second, first).argmax() - len(first) + 1) / 48000


def video_of(samples):
    """A WebM of 48 kHz mono, with a picture that brightens."""
    with av.open(file := io.BytesIO(), "w", "webm") as container:
        picture = container.add_stream("libvpx", 5, width=160, height=90)
        sound = container.add_stream("libopus", 48000, layout="mono")
        for number in range(len(samples) * 5 // 48000):
            pixels = np.full((90, 160, 3), 8 * number % 256, np.uint8)
            container.mux(picture.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        frame = av.AudioFrame.from_ndarray(samples[None].copy(), "flt", "mono")
        frame.sample_rate, frame.pts = 48000, 0
        container.mux(sound.encode(frame) + sound.encode(None) + picture.encode(None))
    return file.getvalue()
