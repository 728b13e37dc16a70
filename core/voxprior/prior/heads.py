"""From the network's outputs to speech.

Only indexing and arithmetic are used, so training runs these same lines on PyTorch tensors.
"""

import numpy as np

from voxprior.prior.features import PHASE_BINS


def filter_speech(
    spectra: np.ndarray, gain: np.ndarray, taps: np.ndarray, alternation: np.ndarray
) -> np.ndarray:
    """A real gain on (..., frames, bins); below 2 kHz, a complex filter over three frames."""
    speech = spectra * gain
    low = spectra[..., :PHASE_BINS]
    turned = low * alternation
    correction = low * (1j * taps[0])
    correction[..., 1:, :] += (taps[1] + 1j * taps[2])[..., 1:, :] * turned[..., :-1, :]
    correction[..., :-1, :] += (taps[3] + 1j * taps[4])[..., :-1, :] * turned[..., 1:, :]
    speech[..., :PHASE_BINS] += correction
    return speech
