"""Paper N's variational posterior over pairs of speech and noise models.

Every matrix in the paper is circulant, so each is a vector over bins here. A variance with the
posterior InvGamma(a, b) is held as v = b / a; a = alpha + N / 2 never changes (111).
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import digamma, gammaln

from voxprior.dsp.compiled import exact_kernel, kernel
from voxprior.dsp.gmm import normalise
from voxprior.dsp.stft import bin_weights

ITERATIONS = 6
TOLERANCE = 0.05  # nats: a pair whose bound rises by less has converged


class Model(NamedTuple):
    """One spectral shape per frame, with an InvGamma(alpha, alpha) prior on its variance.

    That centres the prior on one, so `centre` is the expected PSD and not only its shape.
    """

    centre: np.ndarray  # (frames, bins), positive
    alpha: float
    weight: float = 1.0  # in proportion to its prior probability


class Posterior(NamedTuple):
    noise: np.ndarray  # (frames, bins): the sum over pairs of q(M) Phi_e
    probabilities: np.ndarray  # q(M), (frames, speech models, noise models)
    variances: np.ndarray  # (frames, speech models, noise models, 2): speech, then noise
    pair_bounds: np.ndarray  # L_k, (frames, speech models, noise models, iterations)
    bound: np.ndarray  # (frames, iterations)


def infer(
    periodogram: np.ndarray,
    speech: list[Model],
    noise: list[Model],
    iterations: int = ITERATIONS,
    tolerance: float = TOLERANCE,
) -> Posterior:
    weights = bin_weights(periodogram.shape[1])
    powers = np.ascontiguousarray(periodogram, np.float32)
    speech_centres, speech_alphas, speech_priors = _stacked(speech)
    noise_centres, noise_alphas, noise_priors = _stacked(noise)
    variances, bounds = _fit_pairs(
        powers, weights, speech_centres, speech_alphas, noise_centres, noise_alphas,
        iterations, tolerance,
    )  # fmt: skip
    half = float(weights.sum()) / 2
    bounds += np.add.outer(_constant(speech_alphas, half), _constant(noise_alphas, half))[..., None]

    joint = bounds + np.log(np.outer(speech_priors, noise_priors))[..., None]
    probabilities, bound = normalise(joint.reshape(len(powers), -1, iterations).mT)  # (30)
    final = probabilities[:, -1].reshape(bounds.shape[:3])
    expected = _expected_noise(powers, speech_centres, noise_centres, variances, final)
    return Posterior(expected, final, variances, bounds, bound)


def _stacked(models: list[Model]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    centres, alphas, weights = zip(*models, strict=True)
    priors = np.array(weights) / sum(weights)
    return np.stack(centres, axis=1, dtype=np.float32), np.array(alphas, np.float64), priors


def _constant(alpha: np.ndarray, half: float) -> np.ndarray:
    """The part of (N/2)(psi(a) - ln a) - KL(posterior, prior) that does not depend on v."""
    a = alpha + half
    divergence = half * digamma(a) - gammaln(a) + gammaln(alpha) + alpha * np.log(a / alpha) - a
    return half * (digamma(a) - np.log(a)) - divergence


@kernel
def _fit_pairs(
    powers: np.ndarray,
    weights: np.ndarray,
    speech: np.ndarray,
    speech_alphas: np.ndarray,
    noise: np.ndarray,
    noise_alphas: np.ndarray,
    iterations: int,
    tolerance: float,
) -> tuple[np.ndarray, np.ndarray]:
    shape = (len(powers), len(speech_alphas), len(noise_alphas))
    variances, bounds = np.empty((*shape, 2)), np.empty((*shape, iterations))
    totals = np.empty(len(weights), np.float32)
    for t, i, j in np.ndindex(shape):
        alpha_s, alpha_e = speech_alphas[i], noise_alphas[j]
        vs = ve = 1.0
        for step in range(iterations):
            share, speech_fit, fit = _shares(
                powers[t], weights, speech[t, i], noise[t, j], vs, ve, totals
            )
            priors = alpha_s * (math.log(vs) + 1 / vs) + alpha_e * (math.log(ve) + 1 / ve)
            bound = -0.5 * (_log_determinant(totals) + fit) - priors
            variances[t, i, j, 0], variances[t, i, j, 1] = vs, ve
            bounds[t, i, j, step:] = bound
            if step and bound - bounds[t, i, j, step - 1] < tolerance:
                break
            # The fixed points of (112), reached in well under half the iterations.
            rest, noise_fit = max(2 * len(weights) - 2 - share, 0), max(fit - speech_fit, 0)
            vs = (alpha_s + 0.5 * vs * speech_fit) / (alpha_s + 0.5 * share)
            ve = (alpha_e + 0.5 * ve * noise_fit) / (alpha_e + 0.5 * rest)
    return variances, bounds


@kernel
def _shares(
    powers: np.ndarray,
    weights: np.ndarray,
    speech: np.ndarray,
    noise: np.ndarray,
    vs: float,
    ve: float,
    totals: np.ndarray,
) -> tuple[float, float, float]:
    """The sums of G, G P / T and P / T. T itself is left in `totals`."""
    share = speech_fit = fit = np.float32(0)
    for f in range(len(powers)):
        variance = np.float32(vs) * speech[f]
        totals[f] = total = variance + np.float32(ve) * noise[f]
        gain, ratio = variance / total, weights[f] * powers[f] / total
        share += weights[f] * gain
        speech_fit += gain * ratio
        fit += ratio
    return float(share), float(speech_fit), float(fit)


@exact_kernel
def _log_determinant(totals: np.ndarray) -> float:
    """The sum of ln(2 pi T) over all N bins. Eight float32 factors fit in one float64 product."""
    logs = 0.0
    for first in range(0, len(totals), 8):
        product = 1.0
        for f in range(first, min(first + 8, len(totals))):
            product *= totals[f]
        logs += math.log(product)
    edges = math.log(totals[0]) + math.log(totals[-1])
    return 2 * logs - edges + (2 * len(totals) - 2) * math.log(2 * math.pi)


@kernel
def _expected_noise(
    powers: np.ndarray,
    speech: np.ndarray,
    noise: np.ndarray,
    variances: np.ndarray,
    probabilities: np.ndarray,
) -> np.ndarray:
    expected = np.zeros_like(powers)
    for t, i, j in np.ndindex(probabilities.shape):
        probability = np.float32(probabilities[t, i, j])
        vs, ve = np.float32(variances[t, i, j, 0]), np.float32(variances[t, i, j, 1])
        if probability > 1e-6:
            for f in range(powers.shape[1]):
                variance = ve * noise[t, j, f]
                rest = variance / (vs * speech[t, i, f] + variance)  # 1 - G
                # (118), with the inverse that the paper leaves out on its left.
                moment = rest * rest * powers[t, f] + (np.float32(1) - rest) * variance
                expected[t, f] += probability * moment
    return expected
