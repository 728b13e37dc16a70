"""The three enhancers, each from one channel's analysis to its speech."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from voxprior import models
from voxprior.dsp import stft
from voxprior.dsp.ar import fit_ar
from voxprior.dsp.chain import Chain
from voxprior.dsp.gmm import Gmm
from voxprior.dsp.smoothing import smooth_both_ways
from voxprior.dsp.stft import MODEL_BINS, MODEL_HOP, TINY_POWER
from voxprior.enhancement import joint as paper_m
from voxprior.enhancement.lsa import lsa_gain
from voxprior.enhancement.signal_factor import ColouredNoise, NoiseModel, WhiteNoise
from voxprior.noise import estimators
from voxprior.options import DEFAULT_ITERATIONS
from voxprior.prior.analysis import Analysis
from voxprior.prior.upper_band import extend_speech

START_VARIANCE = 1e-6


class Speech(NamedTuple):
    spectra: np.ndarray  # on the recording's own bins
    presence: np.ndarray
    posteriors: np.ndarray  # (frames, the chain's states or the noise models)
    bound: np.ndarray | None = None  # by iteration


def learned(analysis: Analysis, clip: np.ndarray | None = None) -> Speech:
    prior = analysis.prior
    speech = prior.speech if clip is None else _speech_and_noise(analysis, clip)[0]
    spectra = extend_speech(speech, analysis.spectra)
    return Speech(spectra, prior.presence, np.column_stack([1 - prior.presence, prior.presence]))


def _speech_and_noise(analysis: Analysis, clip: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The network's speech and paper N's PSD. Noise that the clip shows, and that the network took
    for speech, is moved from the one to the other."""
    speech = analysis.prior.speech
    psd = stft.fit_bins(estimators.estimate(analysis, "learned", None).psd, MODEL_BINS)
    if clip is None:
        return speech, psd
    # Noise comes and goes, so only a clear excess over all that was found counts as missed.
    excess = np.maximum(clip - 2 * psd.mean(axis=0), 0)
    seen = stft.fit_bins(smooth_both_ways(analysis.periodogram), MODEL_BINS)
    missed, powers = np.minimum(excess, seen), stft.power(speech)
    return speech * (powers / (powers + missed + TINY_POWER)), psd + missed


def codebook(analysis: Analysis, clip: np.ndarray | None = None) -> Speech:
    return beside_noise(analysis, estimators.estimate(analysis, "codebook", clip))


def beside_noise(analysis: Analysis, noise: estimators.NoiseEstimate) -> Speech:
    """The speech that goes with a noise estimate, carrying paper N's posteriors."""
    if noise.method == "learned":
        return learned(analysis)._replace(posteriors=noise.posteriors, bound=noise.bound)
    powers = stft.power(analysis.spectra)
    gain = lsa_gain(powers, noise.psd)
    voiced = slice(4, 128)
    snr = np.mean(gain[:, voiced] ** 2 * powers[:, voiced] / (noise.psd[:, voiced] + TINY_POWER), 1)
    presence = smooth_both_ways((snr / (snr + 0.5))[:, None], 0.6)[:, 0]
    return Speech(gain * analysis.spectra, presence, noise.posteriors, noise.bound)


def speaker_library(speakers: Sequence[Gmm] = ()) -> paper_m.Library:
    """With nobody enrolled, one speaker-independent GMM stands for every speaker."""
    chain = Chain(*models.arrays("classic")["chain"])
    return paper_m.Library(speakers or [models.gmm("classic", "ar")], chain)


def joint(
    analysis: Analysis,
    library: paper_m.Library,
    iterations: int = DEFAULT_ITERATIONS,
    white: bool = False,
    clip: np.ndarray | None = None,
    between: Callable[[], None] = lambda: None,
) -> Speech:
    start, psd = _speech_and_noise(analysis, clip)
    powers = stft.power(analysis.wideband)
    psd = psd + 1e-7 * powers.mean(axis=1, keepdims=True) + TINY_POWER
    noise: NoiseModel = ColouredNoise(powers, psd)
    if white:
        blocks = stft.split_frames(analysis.samples_at_model_rate(), MODEL_HOP)
        noise = WhiteNoise(blocks, 1 / psd.mean(axis=1, dtype=np.float64))
    posterior = paper_m.infer(
        noise, library, *_warm_start(analysis, start, psd), iterations, between
    )
    estimate = posterior.signal.estimate.astype(np.float32)
    speech = stft.analyse(estimate) if white else estimate * analysis.wideband
    spectra = extend_speech(speech, analysis.spectra)
    return Speech(spectra, 1 - posterior.states[:, 0], posterior.states, posterior.bounds)


def _warm_start(
    analysis: Analysis, speech: np.ndarray, psd: np.ndarray
) -> tuple[paper_m.Coefficients, np.ndarray]:
    """From the network's speech. The paper starts from the noisy block's fit, and stalls there."""
    order = models.gmm("classic", "ar").means.shape[1]
    powers = stft.power(speech)
    gain = np.sqrt(np.minimum(powers / (stft.power(analysis.wideband) + TINY_POWER), 1))
    powers += (gain + 0.003) * psd  # the variance about that mean, and a floor
    pauses = analysis.prior.presence < 0.5
    powers[pauses] = powers[pauses].mean(axis=1, keepdims=True)  # flat, as the silence model is
    mean, variance = fit_ar(powers, order)
    covariance = np.broadcast_to(START_VARIANCE * np.eye(order), (len(mean), order, order))
    return paper_m.Coefficients(mean, covariance), 1 / variance
