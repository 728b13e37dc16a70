"""Above 8 kHz the models are deaf, so what they found just below is carried upwards."""

from collections.abc import Callable

import numpy as np

from voxprior.dsp import stft
from voxprior.dsp.lsa import lsa_gain
from voxprior.dsp.stft import MODEL_BINS, TINY_POWER
from voxprior.dsp.tracker import BIAS, track_forwards, track_noise, tracker_state

GUIDE = slice(160, MODEL_BINS)  # 5 to 8 kHz: speech up there is almost all fricatives, as above
PerBin = Callable[[np.ndarray], np.ndarray]  # of (frames, bins) powers


class Follower:
    """Tracks a stream's upper band, looking only back."""

    def __init__(self, bins: int) -> None:
        self._state: np.ndarray | None = None
        self._snrs, self.noise = np.zeros((2, max(bins - MODEL_BINS, 0)))

    def gains(self, powers: np.ndarray) -> np.ndarray:
        if self._state is None:
            self._state = tracker_state(powers[0])
        self.noise = BIAS * track_forwards(powers, self._state)
        return lsa_gain(powers, self.noise, self._snrs)


def _tracked_gains(powers: np.ndarray) -> np.ndarray:
    return lsa_gain(powers, track_noise(powers))


def extend_speech(
    speech: np.ndarray, spectra: np.ndarray, gains: PerBin = _tracked_gains
) -> np.ndarray:
    """Wideband `speech` on the bins of the noisy `spectra`.

    The guide band's gain removes what is not speech; a tracker removes the hiss under speech.
    """
    if spectra.shape[1] <= MODEL_BINS:
        return speech[:, : spectra.shape[1]]
    upper = spectra[:, MODEL_BINS:]
    guide = np.sqrt(_guide_ratio(stft.power(speech[:, GUIDE]), stft.power(spectra[:, GUIDE])))
    return np.hstack([speech, upper * np.minimum(guide, gains(stft.power(upper)))])


def extend_noise(
    noise: np.ndarray, periodogram: np.ndarray, track: PerBin = track_noise
) -> np.ndarray:
    """Wideband `noise` on the bins of `periodogram`: all that was seen, where the guide band holds
    only noise, and a tracker's estimate where it holds speech."""
    if periodogram.shape[1] <= MODEL_BINS:
        return noise[:, : periodogram.shape[1]]
    upper = periodogram[:, MODEL_BINS:]
    share = _guide_ratio(noise[:, GUIDE], periodogram[:, GUIDE]) ** 2
    return np.hstack([noise, share * upper + (1 - share) * track(upper)])


def _guide_ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return np.minimum(part.sum(axis=1) / (whole.sum(axis=1) + TINY_POWER), 1)[:, None]
