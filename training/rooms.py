"""Room responses: recorded, drawn at random, and simulated. Run this to simulate a folder."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import scipy.fft
import soundfile
from numpy.random import Generator

from training.corpus import RATE
from voxprior.audio.degrade import diffuse_room

LEAD = 24  # samples kept before the direct sound, whose peak falls between samples
DRY_DECAY = 0.1  # seconds for 60 dB, in what removing the room leaves of it


class Rooms:
    def __init__(self, rng: Generator, responses: Sequence[np.ndarray]) -> None:
        drawn = [diffuse_room(rng) for _ in range(len(responses) // 2 + 1)]
        self._responses = [_aligned(response.astype("f4")) for response in [*responses, *drawn]]

    def draw(self, rng: Generator, length: int) -> np.ndarray:
        """The frequency responses of a room and of its dry form, for `length` samples."""
        response = self._responses[rng.integers(len(self._responses))][: length // 2].copy()
        if rng.random() < 0.4:  # a nearer talker
            response[2 * LEAD :] *= rng.uniform(0.1, 1)
        after = np.maximum(np.arange(len(response), dtype="f4") - 2 * LEAD, 0) / RATE
        both = np.zeros((2, length), np.float32)
        both[:, : len(response)] = response, response * 1e-3 ** np.minimum(after / DRY_DECAY, 4)
        return scipy.fft.rfft(np.roll(both, -LEAD, axis=1) / np.linalg.norm(response))


def _aligned(response: np.ndarray) -> np.ndarray:
    """From `LEAD` before the direct sound, which reflections that arrive together can pass."""
    sizes = np.abs(response)
    onset = int(np.argmax(sizes > 0.25 * sizes.max()))
    direct = onset + int(sizes[onset : onset + 6].argmax())
    return np.pad(response, (LEAD, 0))[direct:][: RATE * 5 // 4]


def simulate(rng: Generator) -> np.ndarray:
    import pyroomacoustics

    size = rng.uniform([3, 3, 2.4], [11, 8, 4])
    absorption, order = pyroomacoustics.inverse_sabine(rng.uniform(0.22, 1), size)
    material = pyroomacoustics.Material(absorption)
    room = pyroomacoustics.ShoeBox(
        size, RATE, materials=material, max_order=min(order, 70), air_absorption=rng.random() < 0.3
    )
    talker, far = rng.uniform(0.4, [size[0] - 0.4, size[1] - 0.4, 1.9], (2, 3))
    room.add_source(talker).add_microphone(talker + rng.uniform(0.25, 1) * (far - talker))
    room.compute_rir()
    return room.rir[0][0] / np.abs(room.rir[0][0]).max()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", type=Path)
    parser.add_argument("--count", type=int, default=360)
    run = parser.parse_args()
    run.target.mkdir(parents=True, exist_ok=True)
    for seed in range(run.count):
        response = simulate(np.random.default_rng(seed))
        soundfile.write(run.target / f"simulated-{seed}.wav", response, RATE, "FLOAT")


if __name__ == "__main__":
    main()
