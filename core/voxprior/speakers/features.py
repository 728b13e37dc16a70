"""What the shipped speaker models hear: the speech frames, enhanced and as recorded."""

import numpy as np

from voxprior.dsp import stft
from voxprior.dsp.mel import cepstra, mel_filters
from voxprior.dsp.smoothing import moving_mean
from voxprior.enhancement.estimate import Estimate

BANDS = 64
KEPT_NOISE = 0.03  # of the noisy signal's amplitude, to fill the holes that the enhancer leaves
LEVEL_REACH = 60  # frames, so that a quiet talker is not measured against a loud one
CEPSTRA = 28


def speech_powers(found: Estimate) -> np.ndarray:
    """(2, speech frames, bins): enhanced, and as recorded."""
    noisy = found.noisy.wideband[found.talking]
    enhanced = found.wideband_speech(found.talking) + KEPT_NOISE * noisy
    return np.stack([stft.power(enhanced), stft.power(noisy)])


def log_mels(spectra: np.ndarray, filters: np.ndarray | None = None) -> np.ndarray:
    """(2, frames, BANDS) of `speech_powers`, against the enhanced speech's local level."""
    powers = spectra @ (mel_filters(BANDS) if filters is None else filters)
    level = moving_mean(powers[0].mean(axis=1, keepdims=True), LEVEL_REACH) + stft.TINY_POWER
    return np.log(powers / level + 3e-5)


def cepstral_frames(logs: np.ndarray) -> np.ndarray:
    """Cepstra of the enhanced speech with their slopes over time, for the background GMM."""
    statics = cepstra(logs[0], CEPSTRA)
    padded = np.pad(statics, [(1, 1), (0, 0)], mode="edge")
    return np.hstack([statics, padded[2:] - padded[:-2]])
