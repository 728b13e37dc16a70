"""The two sets of models that paper N's posterior is given, and the PSD that comes of them.

Fixed codebooks with flat priors lose to a plain tracker, because speech entries explain the noise.
So the main noise model is adapted to the recording, and its variance has an informative prior.
"""

from typing import NamedTuple

import numpy as np

from voxprior.dsp.smoothing import smooth_both_ways
from voxprior.dsp.stft import MODEL_BINS, TINY_POWER, fit_bins
from voxprior.noise import codebook, variational
from voxprior.noise.tracker import track_noise
from voxprior.noise.variational import Model
from voxprior.options import NoiseMethod
from voxprior.prior.analysis import Analysis
from voxprior.prior.upper_band import extend_noise

FLAT = 0.01
INFORMED = 300.0
SPEECH_ENTRIES = 3  # kept per frame; the rest of the codebook is pruned before the VB step


class NoiseEstimate(NamedTuple):
    psd: np.ndarray  # (frames, the recording's bins), on the periodogram's scale
    posteriors: np.ndarray  # (frames, noise models)
    bound: np.ndarray  # by iteration
    method: NoiseMethod


def model_names(method: NoiseMethod, with_clip: bool) -> list[str]:
    own = ["learned"] if method == "learned" else ["tracked", "codebook"]
    return [*own, "clip"] if with_clip else own


def estimate(analysis: Analysis, method: NoiseMethod, clip: np.ndarray | None) -> NoiseEstimate:
    """`clip` is the mean periodogram of a stretch of noise alone, on this chunk's scale."""
    powers = analysis.periodogram[:, :MODEL_BINS]
    speech, noise = _learned(analysis, powers.shape[1]) if method == "learned" else _classic(powers)
    if clip is not None:
        centre = fit_bins(clip, powers.shape[1]) + TINY_POWER
        noise.append(Model(np.broadcast_to(centre, powers.shape), INFORMED))
    posterior = variational.infer(powers, speech, noise)
    psd = smooth_both_ways(extend_noise(posterior.noise, analysis.periodogram))
    psd[~powers.any(axis=1)] = 0
    bound = posterior.bound[analysis.core].sum(axis=0)
    return NoiseEstimate(psd, posterior.probabilities.sum(axis=1), bound, method)


def _learned(analysis: Analysis, bins: int) -> tuple[list[Model], list[Model]]:
    speech, noise = analysis.prior.variances()
    return [Model(speech[:, :bins], INFORMED)], [Model(noise[:, :bins], INFORMED)]


def _classic(powers: np.ndarray) -> tuple[list[Model], list[Model]]:
    tracked = track_noise(powers)
    bins = powers.shape[1]
    excess = np.maximum(powers - tracked, 0.05 * tracked)
    speech = codebook.shipped("speech", bins).nearest(excess, SPEECH_ENTRIES)
    (entry,) = codebook.shipped("noise", bins).nearest(tracked, 1)
    noise = [Model(tracked, INFORMED), Model(entry, INFORMED)]
    return [Model(centre, FLAT) for centre in speech], noise
