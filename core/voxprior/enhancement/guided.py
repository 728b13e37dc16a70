"""Before an enhancer, removes what a noise clip shows and the enhancers cannot tell by themselves:
tones between the speech's harmonics, and a voice that is not the talker's."""

import numpy as np

from voxprior import models
from voxprior.dsp import stft
from voxprior.dsp.smoothing import moving_mean
from voxprior.dsp.spectra import Spectra
from voxprior.dsp.stft import TINY_POWER
from voxprior.enhancement.estimate import Enhancer, Estimate
from voxprior.noise import variational
from voxprior.noise.clip import NoiseClip, without_tones
from voxprior.noise.estimators import FLAT
from voxprior.noise.variational import Model

VOICE_ALPHA = 30  # a voice's level varies from frame to frame
VOICE_EXPONENT = 0.25  # a nudge, after which the enhancer follows the louder talker


def guided(enhancer: Enhancer, clip: NoiseClip) -> Enhancer:
    def enhance(noisy: Spectra) -> Estimate:
        spectra = noisy.whole.copy()
        if clip.voice_share > 0.1:
            low = spectra[:, : stft.MODEL_BINS]
            talker = _talkers_share(stft.power(low), clip.powers(noisy)[: low.shape[1]])
            low *= talker ** np.float32(VOICE_EXPONENT * clip.voice_share)
        samples = without_tones(spectra, clip.tones(noisy))
        found = enhancer(Spectra(samples, spectra.shape[1] - 1, noisy.core, noisy.scale))
        return found._replace(noisy=noisy, versions=(*found.versions, models.PRIOR.version))

    return enhance


def _talkers_share(powers: np.ndarray, clip: np.ndarray) -> np.ndarray:
    """Paper N's G, when the models are the clip's mean shape and what the recording adds to it."""
    other, total = moving_mean(np.column_stack([clip, powers.mean(axis=0)]), 4).T.clip(TINY_POWER)
    talker = np.maximum(total - other, 0.2 * other)
    speech, noise = (np.broadcast_to(shape, powers.shape) for shape in (talker, other))
    smooth = moving_mean(powers, 1).clip(0)
    fit = variational.infer(smooth, [Model(speech, FLAT)], [Model(noise, VOICE_ALPHA)])
    spoken, heard = fit.variances[:, 0, 0, :1] * talker, fit.variances[:, 0, 0, 1:] * other
    return (spoken / (spoken + heard)).astype(np.float32)
