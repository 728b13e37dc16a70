"""Paper M's chain (18): state 0 is silence, and the speaker changes only by way of it."""

from typing import NamedTuple

import numpy as np

from voxprior.dsp.compiled import exact_kernel


class Chain(NamedTuple):
    speaker_stays: float  # p
    silence_stays: float  # q

    def posterior(self, log_emissions: np.ndarray) -> tuple[np.ndarray, float]:
        """Posteriors (frames, states) and ln Z. The chain starts as if after silence."""
        peaks = log_emissions.max(axis=1, keepdims=True)
        # The floor is on emissions, so a forbidden transition stays impossible.
        emissions = np.exp(np.maximum(log_emissions - peaks, -300, dtype=np.float64))
        posteriors, log_evidence = _forward_backward(emissions, *self)
        return posteriors, log_evidence + float(peaks.sum())


@exact_kernel
def _forward_backward(emissions: np.ndarray, p: float, q: float) -> tuple[np.ndarray, float]:
    frames, states = emissions.shape
    enters = (1 - q) / (states - 1)
    forward, scales = np.empty((frames, states)), np.empty(frames)
    before = np.zeros(states)
    before[0] = 1
    for t in range(frames):
        speaking, total = 0.0, 0.0
        for state in range(1, states):
            forward[t, state] = (enters * before[0] + p * before[state]) * emissions[t, state]
            speaking += before[state]
            total += forward[t, state]
        forward[t, 0] = (q * before[0] + (1 - p) * speaking) * emissions[t, 0]
        scales[t] = total + forward[t, 0]
        for state in range(states):
            forward[t, state] /= scales[t]
            before[state] = forward[t, state]

    backward, log_evidence = np.ones(states), 0.0
    for t in range(frames - 1, -1, -1):
        log_evidence += np.log(scales[t])
        for state in range(states):
            forward[t, state] *= backward[state]
            backward[state] *= emissions[t, state] / scales[t]
        silent, speaking = backward[0], 0.0
        for state in range(1, states):
            speaking += backward[state]
            backward[state] = (1 - p) * silent + p * backward[state]
        backward[0] = q * silent + enters * speaking
    return forward, log_evidence
