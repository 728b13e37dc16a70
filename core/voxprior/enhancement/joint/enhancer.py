"""Paper M's loop as an enhancer, started from the network's estimate."""

from collections.abc import Callable, Mapping

import numpy as np

from voxprior import models
from voxprior.dsp import stft
from voxprior.dsp.ar import fit_ar
from voxprior.dsp.chain import Chain
from voxprior.dsp.gmm import Gmm
from voxprior.dsp.spectra import Spectra
from voxprior.dsp.stft import MODEL_HOP, TINY_POWER
from voxprior.enhancement.estimate import Estimate
from voxprior.enhancement.joint.inference import Coefficients, SpeakerPrior, infer
from voxprior.enhancement.joint.signal_factor import ColouredNoise, Observation, WhiteNoise
from voxprior.noise.estimators import from_prior
from voxprior.options import DEFAULT_ITERATIONS
from voxprior.prior.network import predict
from voxprior.prior.upper_band import extend_speech

START_VARIANCE = 1e-6


class Joint:
    """With no `speakers`, one speaker-independent GMM stands for everybody."""

    def __init__(
        self,
        speakers: Mapping[str, Gmm] | None = None,
        *,
        iterations: int = DEFAULT_ITERATIONS,
        white: bool = False,
        between: Callable[[], None] = lambda: None,
    ) -> None:
        speakers = speakers or {"speech": models.gmm("ar")}
        self._prior = SpeakerPrior(list(speakers.values()), Chain(*models.CLASSIC.arrays["chain"]))
        self._states = ["silence", *speakers]
        self._iterations, self._white, self._between = iterations, white, between

    def __call__(self, noisy: Spectra) -> Estimate:
        prior, powers = predict(noisy.wideband), stft.power(noisy.wideband)
        psd = stft.fit_bins(from_prior(noisy, prior).psd, stft.MODEL_BINS)
        psd = psd + 1e-7 * powers.mean(axis=1, keepdims=True) + TINY_POWER
        observation: Observation = ColouredNoise(powers, psd)
        if self._white:
            blocks = stft.split_frames(stft.synthesise(noisy.wideband), MODEL_HOP)
            observation = WhiteNoise(blocks, 1 / psd.mean(axis=1, dtype=np.float64))
        start = _warm_start(powers, stft.power(prior.speech), psd, prior.presence < 0.5)
        found = infer(observation, self._prior, *start, self._iterations, self._between)
        signal = found.signal.estimate.astype(np.float32)
        speech = stft.analyse(signal) if self._white else signal * noisy.wideband
        return Estimate(
            noisy,
            extend_speech(speech, noisy.whole),
            presence=1 - found.states[:, 0],
            posteriors=found.states,
            states=self._states,
            versions=(models.PRIOR.version, models.CLASSIC.version),
            bound=found.bounds,
        )


def _warm_start(
    noisy: np.ndarray, speech: np.ndarray, psd: np.ndarray, pauses: np.ndarray
) -> tuple[Coefficients, np.ndarray]:
    """From the network's powers. The paper starts from the noisy block's fit, and stalls there."""
    order = models.gmm("ar").means.shape[1]
    gain = np.sqrt(np.minimum(speech / (noisy + TINY_POWER), 1))
    powers = speech + (gain + 0.003) * psd  # the variance about that mean, and a floor
    powers[pauses] = powers[pauses].mean(axis=1, keepdims=True)  # flat, as the silence model is
    mean, variance = fit_ar(powers, order)
    covariance = np.broadcast_to(START_VARIANCE * np.eye(order), (len(mean), order, order))
    return Coefficients(mean, covariance), 1 / variance
