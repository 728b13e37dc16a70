"""Paper N's noise PSD under an LSA gain, with no network."""

import numpy as np

from voxprior import models
from voxprior.dsp import stft
from voxprior.dsp.lsa import lsa_gain
from voxprior.dsp.smoothing import smooth_both_ways
from voxprior.dsp.spectra import Spectra
from voxprior.enhancement.estimate import Estimate
from voxprior.noise.clip import NoiseClip
from voxprior.noise.estimators import from_codebooks

VOICED = slice(4, 128)


def codebook(noisy: Spectra, clip: NoiseClip | None = None) -> Estimate:
    psd, posteriors, states, bound = from_codebooks(noisy, clip)
    powers = stft.power(noisy.whole)
    gain = lsa_gain(powers, psd)
    snr = np.mean(gain[:, VOICED] ** 2 * powers[:, VOICED] / (psd[:, VOICED] + stft.TINY_POWER), 1)
    presence = smooth_both_ways((snr / (snr + 0.5))[:, None], 0.6)[:, 0]
    versions = (models.CLASSIC.version,)
    return Estimate(noisy, gain * noisy.whole, presence, posteriors, states, versions, bound, psd)
