"""One pass of the shipped network over one channel."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from voxprior import models
from voxprior.dsp.stft import MODEL_BINS, TINY_POWER
from voxprior.prior.features import alternation, describe
from voxprior.prior.heads import filter_speech


@dataclass(frozen=True)
class Prior:
    speech: np.ndarray  # the expected speech spectra, (frames, 257)
    presence: np.ndarray  # the probability, per frame, that somebody is talking
    _share: np.ndarray
    _log_noise: np.ndarray
    _typical: np.ndarray

    def variances(self) -> tuple[np.ndarray, np.ndarray]:
        """Paper N's S and E, each (frames, 257). The network gives E and G = S / (S + E)."""
        noise = np.exp(self._log_noise) * self._typical + TINY_POWER
        speech = noise * self._share / np.maximum(1 - self._share, 1e-6)
        return _with_nyquist(speech), _with_nyquist(noise)


def predict(spectra: np.ndarray) -> Prior:
    frames = len(spectra)
    features = describe(np.vstack([spectra, spectra[: frames % 2] * 0]))  # it takes them in pairs
    outputs = models.PRIOR.run(levels=features.levels[None], phases=features.phases[None])
    taps = outputs.pop(1)[:, 0, :frames]
    gain, share, log_noise, presence = (output[0, :frames] for output in outputs)
    audible = np.asarray(spectra.any(axis=1))
    return Prior(
        speech=filter_speech(spectra, _with_nyquist(gain), taps, alternation()),
        presence=expit(presence) * audible,
        _share=share,
        _log_noise=log_noise,
        _typical=features.typical[:frames] * audible[:, None],
    )


def _with_nyquist(values: np.ndarray) -> np.ndarray:
    return np.pad(values, [(0, 0), (0, MODEL_BINS - values.shape[1])], mode="edge")
