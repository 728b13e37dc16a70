"""Loudness and true peaks by ITU-R BS.1770, measured block by block."""

import numpy as np

from voxprior.audio.peaks import CONTEXT, true_peaks
from voxprior.dsp.compiled import exact_kernel

STEP_SECONDS, STEPS_IN_BLOCK = 0.1, 4
OFFSET, ABSOLUTE_GATE, RELATIVE_GATE = -0.691, -70, -10  # dB
# The analogue forms of the standard's two filters, so that any rate can have them.
SHELF_HERTZ, SHELF_Q, SHELF_GAIN = 1681.97445, 0.70717524, 10 ** (3.99984385 / 20)
CUT_HERTZ, CUT_Q = 38.135471, 0.50032704


class Powers:
    """The K-weighted power, summed over the channels, in each `step` of samples."""

    def __init__(self, rate: int, weights: np.ndarray, step: int) -> None:
        self._weights, self._step, self._filters = weights, step, _k_weighting(rate)
        self._states = np.zeros((len(weights), 2, 2))
        self._sums, self._filled = [np.zeros(1)], 0

    def add(self, samples: np.ndarray) -> None:
        sums = np.zeros((self._filled + len(samples)) // self._step + 1)
        sums[0], self._sums[-1] = self._sums[-1][-1], self._sums[-1][:-1]
        _weigh(samples, self._filters, self._states, self._weights, sums, self._filled, self._step)
        self._sums.append(sums)
        self._filled = (self._filled + len(samples)) % self._step

    def values(self) -> np.ndarray:
        """The last step is not full."""
        return np.concatenate(self._sums) / self._step


class Meter:
    def __init__(self, rate: int, weights: np.ndarray) -> None:
        self._powers = Powers(rate, weights, round(rate * STEP_SECONDS))
        self._peak, self._tail = 0.0, np.zeros((2 * CONTEXT, len(weights)), np.float32)

    def add(self, samples: np.ndarray) -> None:
        samples = np.ascontiguousarray(samples.clip(-1e30, 1e30), np.float32)
        self._powers.add(samples)
        joined = np.concatenate([self._tail, samples])
        self._peak = max(self._peak, float(np.abs(samples).max(initial=0)))
        self._peak, self._tail = float(true_peaks(joined, self._peak).max()), joined[-2 * CONTEXT :]

    def loudness(self) -> float | None:
        """In LUFS, or None for silence."""
        steps = self._powers.values()
        steps = steps[:-1] if len(steps) > 1 else steps
        span = min(STEPS_IN_BLOCK, len(steps))
        blocks = np.convolve(steps, np.ones(span) / span, "valid")
        heard = blocks[blocks > 10 ** ((ABSOLUTE_GATE - OFFSET) / 10)]
        if not len(heard):
            return None
        counted = heard[heard > heard.mean() * 10 ** (RELATIVE_GATE / 10)]
        return float(OFFSET + 10 * np.log10(counted.mean()))

    def true_peak(self) -> float | None:
        """In dBTP, or None for silence."""
        return float(20 * np.log10(self._peak)) if self._peak else None


def _k_weighting(rate: int) -> np.ndarray:
    """(2, 5): b0, b1, b2, a1 and a2 of the shelf and of the high-pass."""

    def terms(k: float, first: float, second: float) -> np.ndarray:
        return np.array(
            [first + second * k + k * k, 2 * (k * k - first), first - second * k + k * k]
        )

    shelf, cut = np.tan(np.pi * np.array([SHELF_HERTZ, CUT_HERTZ]) / rate)
    zeros = terms(shelf, SHELF_GAIN, SHELF_GAIN**0.49966677 / SHELF_Q)
    poles, cut_poles = terms(shelf, 1, 1 / SHELF_Q), terms(cut, 1, 1 / CUT_Q)
    return np.array([np.r_[zeros, poles[1:]] / poles[0], [1, -2, 1, *cut_poles[1:] / cut_poles[0]]])


@exact_kernel
def _weigh(
    samples: np.ndarray,
    filters: np.ndarray,
    states: np.ndarray,
    weights: np.ndarray,
    sums: np.ndarray,
    filled: int,
    step: int,
) -> None:
    (b0, b1, b2, a1, a2), (d0, d1, d2, c1, c2) = filters[0], filters[1]
    for channel in range(samples.shape[1]):
        (s1, s2), (t1, t2) = states[channel, 0], states[channel, 1]
        for at in range(len(sums)):
            total = 0.0
            for x in samples[max(at * step - filled, 0) : (at + 1) * step - filled, channel]:
                y = b0 * x + s1
                s1, s2 = b1 * x + s2 - a1 * y, b2 * x + 1e-20 - a2 * y  # denormal numbers are slow
                z = d0 * y + t1
                t1, t2 = d1 * y + t2 - c1 * z, d2 * y + 1e-20 - c2 * z
                total += z * z
            sums[at] += weights[channel] * total
        states[channel, 0, 0], states[channel, 0, 1] = s1, s2
        states[channel, 1, 0], states[channel, 1, 1] = t1, t2
