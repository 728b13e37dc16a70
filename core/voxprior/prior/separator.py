"""The network that hears two voices at once."""

import numpy as np
from scipy.special import expit

from voxprior import models
from voxprior.prior.features import describe


def overlap(spectra: np.ndarray) -> np.ndarray:
    """The probability, for each frame of wideband `spectra`, that two people talk."""
    levels, phases, _ = describe(spectra)
    (logits,) = models.SEPARATOR.run(levels=levels[None], phases=phases[None])
    return expit(logits[0, : len(spectra)])
