"""One channel of a recording at the models' rate."""

import numpy as np
import soxr

from voxprior.audio.recording import Recording
from voxprior.dsp.stft import MODEL_RATE


def at_model_rate(recording: Recording, channel: int, enough_seconds: float) -> np.ndarray:
    """Reading stops with the block that passes `enough_seconds`."""
    resampler = soxr.ResampleStream(recording.rate, MODEL_RATE, 1, "float32")
    parts = []
    for block in recording.blocks():
        parts.append(resampler.resample_chunk(np.clip(block[:, channel], -1e30, 1e30).astype("f4")))
        if recording.frames > enough_seconds * recording.rate:
            break
    samples = np.concatenate([*parts, resampler.resample_chunk(np.zeros(0, "f4"), last=True)])
    return samples if len(samples) else np.zeros(1, "f4")


def as_16_bit(samples: np.ndarray) -> np.ndarray:
    """With a normalised peak."""
    return np.rint(samples / (np.abs(samples).max(initial=0) or 1) * 32000).astype(np.int16)
