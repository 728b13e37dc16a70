"""What the shipped speaker model hears. Training and inference both call this."""

import numpy as np

from voxprior.dsp import stft
from voxprior.dsp.mel import mel_filters
from voxprior.dsp.smoothing import moving_mean

BANDS = 80
REACH = 125  # frames each way, 2 s, over which a microphone's colour is measured and removed
FLOOR = 1e-7  # of the local level: anything quieter looks like an empty band
RAW_SHARE = 0.25  # of the noisy signal, to fill the holes that the enhancer leaves
NARROW_BINS = 128  # 4 kHz


def blend(speech: np.ndarray, noisy: np.ndarray) -> np.ndarray:
    return (1 - RAW_SHARE) * speech + RAW_SHARE * noisy


def log_mels(spectra: np.ndarray) -> np.ndarray:
    """(frames, BANDS) of wideband spectra. A running mean lets any stretch be pooled later."""
    powers = stft.power(spectra) @ mel_filters(BANDS)
    level = moving_mean(powers.mean(axis=1, keepdims=True), REACH) + stft.TINY_POWER
    logs = np.log(powers + np.float32(FLOOR) * level)
    return logs - moving_mean(logs, REACH)
