"""From the network's outputs to speech and noise.

Training runs these same lines on PyTorch tensors, so they use only indexing and arithmetic.
"""

from collections.abc import Sequence

import numpy as np

from voxprior.dsp.compiled import shared
from voxprior.prior.features import PHASE_BINS

EITHER_SIDE, LAST_TWO = (1, -1), (1, 2)  # how many frames back the two taps lie


@shared
def filter_speech(
    spectra: np.ndarray, gain: np.ndarray, taps: np.ndarray, near: Sequence[np.ndarray]
) -> np.ndarray:
    """A real gain on (..., bins); below 2 kHz, a complex filter that takes in `near` frames."""
    speech = spectra * gain
    speech[..., :PHASE_BINS] += (
        1j * taps[0] * spectra[..., :PHASE_BINS]
        + (taps[1] + 1j * taps[2]) * near[0]
        + (taps[3] + 1j * taps[4]) * near[1]
    )
    return speech


@shared
def expected_noise(share: np.ndarray, variance: np.ndarray, powers: np.ndarray) -> np.ndarray:
    """Paper N's (118), from the speech's share G, the noise's prior E, and what was heard."""
    return (1 - share) ** 2 * powers + share * variance


@shared
def neighbours(spectra: np.ndarray, lags: Sequence[int] = EITHER_SIDE) -> list[np.ndarray]:
    """The low bins of (..., frames, bins), delayed, and turned as a centred tone turns."""
    low, frames, near = spectra[..., :PHASE_BINS], spectra.shape[-2], []
    for lag in lags:
        shifted, first, stop = low - low, max(lag, 0), frames + min(lag, 0)
        shifted[..., first:stop, :] = low[..., first - lag : stop - lag, :]
        shifted[..., 1::2] *= 1 - 2 * (lag % 2)
        near.append(shifted)
    return near


@shared
def with_nyquist(values: np.ndarray) -> np.ndarray:
    """The network leaves out the last bin, which follows its neighbour."""
    return np.concatenate((values, values[..., -1:]), values.ndim - 1)
