"""Audio for the tests: the synthetic examples, and files made from them."""

import io
from functools import cache
from pathlib import Path

import av
import numpy as np
import pytest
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
