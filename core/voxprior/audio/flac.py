"""16-bit samples as FLAC in memory: the form in which audio is stored."""

import io

import numpy as np
import soundfile


def compress(samples: np.ndarray, rate: int = 16000) -> bytes:
    """From int16 (frames,) or (frames, channels)."""
    buffer = io.BytesIO()
    soundfile.write(buffer, samples, rate, "PCM_16", format="FLAC", compression_level=0.4)
    return buffer.getvalue()


def expand(data: bytes) -> np.ndarray:
    samples: np.ndarray = soundfile.read(io.BytesIO(data), dtype="int16")[0]
    return samples
