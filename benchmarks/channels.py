"""Telephones and rooms to test in. None is the simulation that the models were trained on."""

import subprocess
from functools import cache

import numpy as np
import scipy.signal
import soxr

from benchmarks.corpus import RATE
from voxprior.audio.degrade import coded

Audio = tuple[np.ndarray, int]  # samples, and their rate
BAND_PASS = scipy.signal.butter(4, [300, 3400], "band", fs=8000, output="sos")
ROOMS = 8


def as_recorded(samples: np.ndarray) -> Audio:
    return samples, RATE


def telephone(samples: np.ndarray, codec: str = "ULAW") -> Audio:
    """`codec` is libsndfile's name for one, or AMR, which needs an `ffmpeg` that encodes it."""
    narrow = scipy.signal.sosfilt(BAND_PASS, soxr.resample(samples, RATE, 8000)).clip(-1, 1)
    if codec != "AMR":
        return coded(narrow, 8000, codec), 8000
    amr = _ffmpeg("-f f32le -ar 8000 -i - -b:a 7.4k -f amr -", narrow.astype("f4").tobytes())
    return np.frombuffer(_ffmpeg("-i - -f f32le -", amr), "f4"), 8000


def call_at_48_khz(samples: np.ndarray) -> Audio:
    return coded(soxr.resample(*telephone(samples), 48000), 48000, "PCM_16"), 48000


def in_a_room(samples: np.ndarray) -> Audio:
    """One of eight, chosen by the samples."""
    response = _room(int(np.abs(samples).argmax()) % ROOMS)
    return scipy.signal.fftconvolve(samples, response)[: len(samples)], RATE


def _ffmpeg(arguments: str, data: bytes) -> bytes:
    return subprocess.check_output(["ffmpeg", "-v", "error", *arguments.split()], input=data)


@cache
def _room(number: int) -> np.ndarray:
    """RT60 from 0.3 to 0.9 s, with the talker 1 to 2.5 m away."""
    import pyroomacoustics

    rng = np.random.default_rng(number)
    size = rng.uniform([5, 4, 2.6], [9, 7, 3.6])
    absorption, order = pyroomacoustics.inverse_sabine(np.linspace(0.3, 0.9, ROOMS)[number], size)
    walls = pyroomacoustics.Material(absorption)
    room = pyroomacoustics.ShoeBox(size, RATE, materials=walls, max_order=min(order, 70))
    room.add_microphone([1.2, 1.7, 1.1]).add_source([1.2 + rng.uniform(1, 2.5), 2, 1.4])
    room.compute_rir()
    return room.rir[0][0] / np.linalg.norm(room.rir[0][0]) / 2
