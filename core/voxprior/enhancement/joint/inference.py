"""Paper M's variational loop."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from voxprior.dsp.ar import error_filter
from voxprior.dsp.chain import Chain
from voxprior.dsp.gmm import Gmm, normalise, outer_moments
from voxprior.enhancement.joint.signal_factor import Observation, Precision, SignalPosterior

SILENCE_VARIANCE = 1e-3


class Coefficients(NamedTuple):
    """q(a) for each block."""

    mean: np.ndarray  # (blocks, P)
    covariance: np.ndarray  # (blocks, P, P)

    def filter_moments(self) -> np.ndarray:
        """M = E[c c'], with c = (1, -a)."""
        c = error_filter(self.mean)
        moments = c[:, :, None] * c[:, None, :]
        moments[:, 1:, 1:] += self.covariance
        return moments

    def entropy(self) -> np.ndarray:
        order = self.mean.shape[1]
        return (np.linalg.slogdet(self.covariance)[1] + order * (1 + np.log(2 * np.pi))) / 2


class Assignment(NamedTuple):
    """q(z)."""

    states: np.ndarray  # (blocks, 1 + speakers), silence first
    components: np.ndarray  # gamma, (blocks, 1 + speakers x components)
    log_evidence: float  # ln Z


class SpeakerPrior:
    """The prior on a: a GMM for each speaker, one narrow Gaussian for silence, and their chain."""

    def __init__(self, speakers: Sequence[Gmm], chain: Chain) -> None:
        order = speakers[0].means.shape[1]
        silence = Gmm(np.ones(1), np.zeros((1, order)), SILENCE_VARIANCE * np.eye(order)[None])
        self.natural = np.vstack([gmm.natural for gmm in (silence, *speakers)])
        self.speakers = len(speakers)
        self.chain = chain

    def assign(self, coefficients: Coefficients) -> Assignment:
        """(15). A component is drawn by its weight, so the chain needs a state per speaker only."""
        log_rho = outer_moments(*coefficients) @ self.natural.T
        blocks = len(log_rho)
        within, emissions = normalise(log_rho[:, 1:].reshape(blocks, self.speakers, -1))
        states, log_evidence = self.chain.posterior(np.hstack([log_rho[:, :1], emissions]))
        components = np.hstack([states[:, :1], (states[:, 1:, None] * within).reshape(blocks, -1)])
        return Assignment(states, components, log_evidence)

    def coefficients(self, assignment: Assignment, weighted_moments: np.ndarray) -> Coefficients:
        """(16), given E[tau_eps] C."""
        order = weighted_moments.shape[1] - 1
        prior = assignment.components @ self.natural
        prior_precision = -2 * prior[:, 1 + order :].reshape(-1, order, order)
        precision = weighted_moments[:, 1:, 1:] + prior_precision
        pull = weighted_moments[:, 1:, 0] + prior[:, 1 : 1 + order]
        covariance = np.linalg.inv(precision)
        return Coefficients(np.einsum("kij,kj->ki", covariance, pull), covariance)


@dataclass(frozen=True)
class JointPosterior:
    signal: SignalPosterior
    innovation_precision: np.ndarray
    states: np.ndarray  # as in `Assignment`
    bounds: np.ndarray  # the lower bound after each iteration


def infer(
    observation: Observation,
    prior: SpeakerPrior,
    coefficients: Coefficients,
    innovation_precision: np.ndarray,
    iterations: int,
    between: Callable[[], None] = lambda: None,
) -> JointPosterior:
    """Algorithm 1, from the given q(a) and E[tau_eps]. `between` may raise to stop it."""
    bounds = []
    for _ in range(iterations):
        between()
        filter_moments = coefficients.filter_moments()
        signal = observation.infer_signal(innovation_precision[:, None, None] * filter_moments)
        residual = np.einsum("kij,kij->k", filter_moments, signal.moments)
        innovation = Precision.given(residual, observation.length)  # (14)
        assignment = prior.assign(coefficients)
        per_block = signal.bound + innovation.bound + coefficients.entropy()
        bounds.append(assignment.log_evidence + per_block.sum())

        observation, innovation_precision = signal.observation, innovation.mean
        weighted_moments = innovation_precision[:, None, None] * signal.moments
        coefficients = prior.coefficients(assignment, weighted_moments)
    return JointPosterior(signal, innovation_precision, assignment.states, np.array(bounds))
