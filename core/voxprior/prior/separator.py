"""The network that hears two voices at once."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from voxprior import models
from voxprior.prior.features import describe
from voxprior.prior.heads import filter_speech, neighbours, with_nyquist


class Part(NamedTuple):
    """One voice of a mixture, as the filter that lets it through."""

    gain: np.ndarray  # (frames, 257)
    taps: np.ndarray  # (5, frames, 64)
    presence: np.ndarray

    def of(self, spectra: np.ndarray) -> np.ndarray:
        return filter_speech(spectra, self.gain, self.taps, neighbours(spectra))


def overlap(spectra: np.ndarray) -> np.ndarray:
    """The probability, for each frame of wideband `spectra`, that two people talk."""
    logits, _ = models.SEPARATOR.run(**_seen(spectra))
    return expit(logits[0, : len(spectra)])


def separate(spectra: np.ndarray) -> list[Part]:
    """Two voices, in no order. Over more than a few seconds they may change places."""
    seen, frames = _seen(spectra), len(spectra)
    logits, *filters = models.SEPARATOR.run(
        "voices", **seen, states=models.SEPARATOR.run(**seen)[1]
    )
    return [
        Part(with_nyquist(gain[0, :frames]), taps[:, 0, :frames], expit(presence[:frames]))
        for gain, taps, presence in zip(filters[::2], filters[1::2], logits[0].T, strict=True)
    ]


def _seen(spectra: np.ndarray) -> dict[str, np.ndarray]:
    levels, phases, _ = describe(spectra)
    return {"levels": levels[None], "phases": phases[None]}
