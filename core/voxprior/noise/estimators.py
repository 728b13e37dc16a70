"""The two sets of models that paper N's posterior is given, and the PSD that comes of them.

Fixed codebooks with flat priors lose to a plain tracker, because speech entries explain the noise.
So the main noise model is adapted to the recording, and its variance has an informative prior.
"""

from typing import NamedTuple

import numpy as np

from voxprior.dsp.smoothing import moving_mean, smooth_both_ways
from voxprior.dsp.spectra import Spectra
from voxprior.dsp.stft import MODEL_BINS, TINY_POWER
from voxprior.dsp.tracker import track_noise
from voxprior.noise import codebook, variational
from voxprior.noise.clip import NoiseClip
from voxprior.noise.variational import Model
from voxprior.prior.network import Prior
from voxprior.prior.upper_band import extend_noise

FLAT = 0.01
INFORMED = 300.0
PAUSE_MARGIN = 12  # frames
SPEECH_ENTRIES = 3  # kept per frame; the rest of the codebook is pruned before the VB step


class NoiseEstimate(NamedTuple):
    psd: np.ndarray  # (frames, the recording's bins), on the periodogram's scale
    posteriors: np.ndarray  # (frames, states)
    states: list[str]  # the noise models
    bound: np.ndarray  # by iteration


def from_prior(noisy: Spectra, prior: Prior, clip: NoiseClip | None = None) -> NoiseEstimate:
    speech, noise = (Model(x[:, : noisy.whole.shape[1]], INFORMED) for x in prior.variances())
    return _estimate(noisy, [speech], {"learned": noise}, clip, pauses(prior.presence))


def pauses(presence: np.ndarray) -> np.ndarray:
    """(frames, 1): is it well clear of any speech? Then all that is heard is noise."""
    return moving_mean((presence > 0.5).astype(np.float32)[:, None], PAUSE_MARGIN) < 1e-3


def from_codebooks(noisy: Spectra, clip: NoiseClip | None = None) -> NoiseEstimate:
    powers = noisy.periodogram[:, :MODEL_BINS]
    tracked, bins = track_noise(powers), powers.shape[1]
    excess = np.maximum(powers - tracked, 0.05 * tracked)
    speech = codebook.shipped("speech", bins).nearest(excess, SPEECH_ENTRIES)
    (entry,) = codebook.shipped("noise", bins).nearest(tracked, 1)
    noise = {"tracked": Model(tracked, INFORMED), "codebook": Model(entry, INFORMED)}
    return _estimate(noisy, [Model(centre, FLAT) for centre in speech], noise, clip)


def _estimate(
    noisy: Spectra,
    speech: list[Model],
    noise: dict[str, Model],
    clip: NoiseClip | None,
    alone: np.ndarray | bool = False,
) -> NoiseEstimate:
    powers = noisy.periodogram[:, :MODEL_BINS]
    if clip is not None:
        centre = np.broadcast_to(clip.powers(noisy)[: powers.shape[1]] + TINY_POWER, powers.shape)
        noise = noise | {"clip": Model(centre, INFORMED)}
    posterior = variational.infer(powers, speech, list(noise.values()))
    psd = extend_noise(posterior.noise, noisy.periodogram)
    np.copyto(psd, noisy.periodogram, where=alone)
    psd = smooth_both_ways(psd)
    psd[~powers.any(axis=1)] = 0
    bound = posterior.bound[noisy.core].sum(axis=0)
    return NoiseEstimate(psd, posterior.probabilities.sum(axis=1), list(noise), bound)
