"""The two forms of paper M's q(s): in white noise of unknown level, and in known coloured noise."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import gammaln

from voxprior.dsp.ar import autocorrelation, cosines
from voxprior.dsp.stft import bin_weights
from voxprior.enhancement.joint import banded

# The Gamma priors on both precisions: flat, for input with a peak near one.
PRIOR_SHAPE, PRIOR_RATE = 1e-6, 1e-12


class Precision(NamedTuple):
    """A Gamma posterior for each block, (13) and (14)."""

    mean: np.ndarray
    bound: np.ndarray  # its expected log-likelihood, less its divergence from the prior

    @classmethod
    def given(cls, squared_error: np.ndarray, length: int) -> Precision:
        shape, rate = PRIOR_SHAPE + length / 2, PRIOR_RATE + np.maximum(squared_error, 0) / 2
        prior = PRIOR_SHAPE * np.log(PRIOR_RATE) - gammaln(PRIOR_SHAPE)
        evidence = prior + gammaln(shape) - shape * np.log(rate) - length / 2 * np.log(2 * np.pi)
        return cls(shape / rate, evidence)


class SignalPosterior(NamedTuple):
    estimate: np.ndarray  # per block: the samples in white noise, or a gain for each bin
    moments: np.ndarray  # C, (blocks, P + 1, P + 1)
    bound: np.ndarray  # per block: E[ln p(r | s)], q(s)'s entropy, and q(tau_eta)'s terms
    observation: Observation  # for the next iteration


class Observation(Protocol):
    """The noisy blocks, with what is believed of their noise."""

    @property
    def length(self) -> int: ...

    def infer_signal(self, weighted_filter: np.ndarray) -> SignalPosterior:
        """(17), given E[tau_eps] M for each block."""
        ...


@dataclass(frozen=True)
class WhiteNoise:
    blocks: np.ndarray  # (blocks, N)
    precision: np.ndarray  # E[tau_eta]

    @property
    def length(self) -> int:
        return self.blocks.shape[1]

    def infer_signal(self, weighted_filter: np.ndarray) -> SignalPosterior:
        signal = banded.smooth(self.blocks, weighted_filter, self.precision)
        residual = np.sum((self.blocks - signal.mean) ** 2, axis=1) + signal.variance
        precision = Precision.given(residual, self.length)  # (13)
        entropy = (self.length * (1 + np.log(2 * np.pi)) - signal.log_determinant) / 2
        updated = WhiteNoise(self.blocks, precision.mean)
        return SignalPosterior(signal.mean, signal.moments, precision.bound + entropy, updated)


@dataclass(frozen=True)
class ColouredNoise:
    """Under paper N's circulant model, q(s) is independent from bin to bin."""

    powers: np.ndarray  # of the noisy blocks, (blocks, bins)
    psd: np.ndarray

    @property
    def length(self) -> int:
        return 2 * self.powers.shape[1] - 2

    def infer_signal(self, weighted_filter: np.ndarray) -> SignalPosterior:
        order, bins = weighted_filter.shape[1] - 1, self.powers.shape[1]
        lags = np.abs(np.subtract.outer(np.arange(order + 1), np.arange(order + 1)))
        by_lag = weighted_filter.reshape(-1, lags.size) @ np.eye(order + 1)[lags.ravel()]
        speech_precision = np.maximum(by_lag @ cosines(order, bins), 0)
        gain = 1 / (1 + self.psd * speech_precision)
        speech_moment = gain * (gain * self.powers + self.psd)
        noise_fit = (1 - gain) ** 2 * self.powers / self.psd + gain
        bound = (1 + np.log(gain) - noise_fit) @ bin_weights(bins) / 2
        moments = self.length * autocorrelation(speech_moment, order)[:, lags]
        return SignalPosterior(gain, moments, bound, self)
