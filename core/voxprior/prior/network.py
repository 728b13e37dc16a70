"""One pass of the shipped network over one channel."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from voxprior import models
from voxprior.dsp.runs import speech_mask
from voxprior.dsp.stft import TINY_POWER
from voxprior.prior.features import describe
from voxprior.prior.heads import filter_speech, neighbours, with_nyquist

MUTE_POWER, MUTE_FRAMES = 1e-10, 32  # a frame 120 dB under the chunk's peak, for half a second


@dataclass(frozen=True)
class Prior:
    speech: np.ndarray  # the expected speech spectra, (frames, 257)
    dry: np.ndarray | None  # the same without the room's echo, if that was asked for
    presence: np.ndarray  # the probability, per frame, that somebody is talking
    _share: np.ndarray
    _log_noise: np.ndarray
    _log_typical: np.ndarray
    _audible: np.ndarray

    def variances(self) -> tuple[np.ndarray, np.ndarray]:
        """Paper N's S and E, each (frames, 257). The network gives E and G = S / (S + E)."""
        noise = np.exp(self._log_noise + self._log_typical) * self._audible[:, None] + TINY_POWER
        speech = noise * self._share / np.maximum(1 - self._share, 1e-6)
        return with_nyquist(speech), with_nyquist(noise)


def predict(spectra: np.ndarray, *, dereverb: bool = False) -> Prior:
    """A long digital silence is cut out first, as any sound after it would seem to be a voice."""
    audible = np.asarray(spectra.any(axis=1))
    mute = speech_mask(np.vecdot(spectra, spectra).real < MUTE_POWER, MUTE_FRAMES, 0)
    if not mute.any():
        return _predict(spectra, audible, dereverb)
    mute[0] &= not mute.all()
    found, rows = _predict(spectra[~mute], audible[~mute], dereverb), np.cumsum(~mute) - 1
    parts: dict[str, Any] = {name: x if x is None else x[rows] for name, x in vars(found).items()}
    for name in ("speech", "dry", "presence", "_audible"):
        if parts[name] is not None:
            parts[name][mute] = 0
    return Prior(**parts)


def _predict(spectra: np.ndarray, audible: np.ndarray, dereverb: bool) -> Prior:
    def filtered(gain: np.ndarray, taps: np.ndarray) -> np.ndarray:
        gain = with_nyquist(gain[0, :frames])
        return filter_speech(spectra, gain, taps[:, 0, :frames], near)

    frames, (levels, phases, log_typical) = len(spectra), describe(spectra)
    near = neighbours(spectra)
    seen = {"levels": levels[None], "phases": phases[None]}
    gain, taps, *others, states = models.PRIOR.run(**seen)
    share, log_noise, presence = (output[0, :frames] for output in others)
    dry = filtered(*models.PRIOR.run("room", **seen, states=states)) if dereverb else None
    return Prior(
        filtered(gain, taps), dry, expit(presence) * audible, share, log_noise, log_typical, audible
    )
