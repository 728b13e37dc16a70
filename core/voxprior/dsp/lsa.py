"""The log-spectral-amplitude gain of Ephraim and Malah (1985), with a decision-directed SNR."""

import numpy as np
from scipy.special import exp1

from voxprior.dsp.compiled import kernel
from voxprior.dsp.stft import TINY_POWER

MEMORY = 0.96
MIN_PRIOR_SNR = 10**-2.0
# sqrt(v) exp(E1(v) / 2) is smooth down to v = 0, so a table stands in for the integral.
TABLE_STEP, TABLE_END = 1 / 64, 8
_V = np.maximum(np.arange(0, TABLE_END + 2 * TABLE_STEP, TABLE_STEP), 1e-12)
TABLE = np.sqrt(_V) * np.exp(exp1(_V) / 2)


def lsa_gain(powers: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Gains of at most one, for (frames, bins) noisy powers and noise PSDs."""
    first = np.maximum(powers[0] / (noise[0] + TINY_POWER) - 1, 0, dtype=float)
    return lsa_gain_after(first, powers, noise)


@kernel
def lsa_gain_after(before: np.ndarray, powers: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """`before` holds the speech's SNRs in the frame before, and is updated."""
    gains = np.empty_like(powers)
    for t in range(len(powers)):
        for f in range(len(before)):
            snr = powers[t, f] / (noise[t, f] + TINY_POWER) + 1e-12
            prior = max(MEMORY * before[f] + (1 - MEMORY) * max(snr - 1, 0), MIN_PRIOR_SNR)
            gain = prior / (1 + prior)
            v = gain * snr
            if v < TABLE_END:
                row = int(v / TABLE_STEP)
                between = v / TABLE_STEP - row
                gain *= (TABLE[row] + between * (TABLE[row + 1] - TABLE[row])) / np.sqrt(v)
            gains[t, f] = gain = min(gain, 1)
            before[f] = gain * gain * snr
    return gains
