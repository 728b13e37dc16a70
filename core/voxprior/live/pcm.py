"""Little-endian 16-bit samples, as pipes and sockets carry them."""

import numpy as np

FULL_SCALE = 32768


class Decoder:
    """A piece may end inside a sample."""

    def __init__(self) -> None:
        self._rest = b""

    def decode(self, data: bytes) -> np.ndarray:
        data = self._rest + data
        self._rest = data[len(data) // 2 * 2 :]
        return np.frombuffer(data, "<i2", len(data) // 2) / np.float32(FULL_SCALE)


def encode(samples: np.ndarray) -> bytes:
    return np.rint(samples * FULL_SCALE).clip(-FULL_SCALE, FULL_SCALE - 1).astype("<i2").tobytes()
