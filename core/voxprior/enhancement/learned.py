"""The network's own estimate of the speech."""

import numpy as np

from voxprior import models
from voxprior.dsp.spectra import Spectra
from voxprior.enhancement.estimate import Estimate
from voxprior.noise.clip import NoiseClip
from voxprior.noise.estimators import from_prior
from voxprior.prior.network import Prior, predict
from voxprior.prior.upper_band import extend_speech


def learned(noisy: Spectra) -> Estimate:
    return _estimate(noisy, predict(noisy.wideband))


def learned_with_dry(noisy: Spectra) -> Estimate:
    return _estimate(noisy, predict(noisy.wideband, dereverb=True))


def learned_with_noise(noisy: Spectra, clip: NoiseClip | None = None) -> Estimate:
    """With paper N's PSD, and its posteriors over the noise models."""
    prior = predict(noisy.wideband)
    noise = from_prior(noisy, prior, clip)
    return _estimate(noisy, prior)._replace(
        noise=noise.psd, posteriors=noise.posteriors, states=noise.states, bound=noise.bound
    )


def _estimate(noisy: Spectra, prior: Prior) -> Estimate:
    speech, presence = extend_speech(prior.speech, noisy.whole), prior.presence
    posteriors, states = np.column_stack([1 - presence, presence]), ["silence", "speech"]
    dry = None if prior.dry is None else extend_speech(prior.dry, noisy.whole)
    return Estimate(noisy, speech, presence, posteriors, states, (models.PRIOR.version,), dry=dry)
