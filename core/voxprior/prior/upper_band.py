"""Above 8 kHz the models are deaf, so what they found just below is carried upwards."""

import numpy as np

from voxprior.dsp import stft
from voxprior.dsp.lsa import lsa_gain
from voxprior.dsp.stft import MODEL_BINS, TINY_POWER
from voxprior.dsp.tracker import track_noise

GUIDE = slice(160, MODEL_BINS)  # 5 to 8 kHz: speech up there is almost all fricatives, as above


def extend_speech(speech: np.ndarray, spectra: np.ndarray) -> np.ndarray:
    """Wideband `speech` on the bins of the noisy `spectra`.

    The guide band's gain removes what is not speech; a tracker removes the hiss under speech.
    """
    if spectra.shape[1] <= MODEL_BINS:
        return speech[:, : spectra.shape[1]]
    upper = spectra[:, MODEL_BINS:]
    powers = stft.power(upper)
    guide = np.sqrt(_guide_ratio(stft.power(speech[:, GUIDE]), stft.power(spectra[:, GUIDE])))
    return np.hstack([speech, upper * np.minimum(guide, lsa_gain(powers, track_noise(powers)))])


def extend_noise(noise: np.ndarray, periodogram: np.ndarray) -> np.ndarray:
    """Wideband `noise` on the bins of `periodogram`: all that was seen, where the guide band holds
    only noise, and a tracker's estimate where it holds speech."""
    if periodogram.shape[1] <= MODEL_BINS:
        return noise[:, : periodogram.shape[1]]
    upper = periodogram[:, MODEL_BINS:]
    share = _guide_ratio(noise[:, GUIDE], periodogram[:, GUIDE]) ** 2
    return np.hstack([noise, share * upper + (1 - share) * track_noise(upper)])


def _guide_ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return np.minimum(part.sum(axis=1) / (whole.sum(axis=1) + TINY_POWER), 1)[:, None]
