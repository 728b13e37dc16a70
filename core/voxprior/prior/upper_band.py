"""Above 8 kHz the models are deaf, so what they found just below is carried upwards."""

from collections.abc import Callable

import numpy as np

from voxprior.dsp import stft
from voxprior.dsp.compiled import kernel
from voxprior.dsp.lsa import lsa_gain, lsa_gain_after
from voxprior.dsp.stft import MODEL_BINS, TINY_POWER
from voxprior.dsp.tracker import BIAS, track_forwards, track_noise, tracker_state

GUIDE = 160  # from 5 kHz, speech is almost all fricatives, as it is above 8
PerBin = Callable[[np.ndarray], np.ndarray]  # of (frames, bins) powers


def _tracked_gains(powers: np.ndarray) -> np.ndarray:
    return lsa_gain(powers, track_noise(powers))


def extend_speech(
    speech: np.ndarray, spectra: np.ndarray, gains: PerBin = _tracked_gains
) -> np.ndarray:
    """Wideband `speech` on the bins of the noisy `spectra`."""
    if spectra.shape[1] <= MODEL_BINS:
        return speech[:, : spectra.shape[1]]
    return _with_upper_speech(speech, spectra, gains(stft.power(spectra[:, MODEL_BINS:])))


def extend_noise(noise: np.ndarray, periodogram: np.ndarray) -> np.ndarray:
    """Wideband `noise` on the bins of `periodogram`."""
    if periodogram.shape[1] <= MODEL_BINS:
        return noise[:, : periodogram.shape[1]]
    return _with_upper_noise(noise, periodogram, track_noise(periodogram[:, MODEL_BINS:]))


class Follower:
    """Extends a stream's speech and noise, looking only back."""

    def __init__(self, bins: int) -> None:
        self._state: np.ndarray | None = None
        self._snrs = np.zeros(max(bins - MODEL_BINS, 0))

    def extend(
        self, speech: np.ndarray, noise: np.ndarray, spectra: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        if (bins := spectra.shape[1]) <= MODEL_BINS:
            return speech[:, :bins], noise[:, :bins]
        upper = (powers := stft.power(spectra))[:, MODEL_BINS:]
        if self._state is None:
            self._state = tracker_state(upper[0])
        tracked = BIAS * track_forwards(upper, self._state)
        gains = lsa_gain_after(self._snrs, upper, tracked)
        return _with_upper_speech(speech, spectra, gains), _with_upper_noise(noise, powers, tracked)


@kernel
def _with_upper_speech(speech: np.ndarray, spectra: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """The guide band's gain removes what is not speech; `gains` remove the hiss under speech."""
    whole = np.empty(spectra.shape, speech.dtype)
    for t in range(len(whole)):
        kept, heard = 0.0, TINY_POWER
        for f in range(GUIDE, MODEL_BINS):
            kept, heard = kept + stft.power(speech[t, f]), heard + stft.power(spectra[t, f])
        guide = np.float32(np.sqrt(kept / heard))
        for f in range(MODEL_BINS):
            whole[t, f] = speech[t, f]
        for f in range(gains.shape[1]):
            whole[t, MODEL_BINS + f] = spectra[t, MODEL_BINS + f] * min(guide, gains[t, f])
    return whole


@kernel
def _with_upper_noise(noise: np.ndarray, powers: np.ndarray, tracked: np.ndarray) -> np.ndarray:
    """All that was seen, where the guide band holds only noise, and otherwise what was tracked."""
    whole = np.empty(powers.shape, noise.dtype)
    for t in range(len(whole)):
        found, heard = 0.0, TINY_POWER
        for f in range(GUIDE, MODEL_BINS):
            found, heard = found + noise[t, f], heard + powers[t, f]
        share = min(found / heard, 1) ** 2
        for f in range(MODEL_BINS):
            whole[t, f] = noise[t, f]
        for f in range(tracked.shape[1]):
            seen = powers[t, MODEL_BINS + f]
            whole[t, MODEL_BINS + f] = share * seen + (1 - share) * tracked[t, f]
    return whole
