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


def lsa_gain(powers: np.ndarray, noise: np.ndarray, before: np.ndarray | None = None) -> np.ndarray:
    """Gains of at most one, for (frames, bins) noisy powers and noise PSDs.

    `before` holds the speech's SNRs in the frame before, and is updated.
    """
    snrs = powers / (noise + TINY_POWER)
    return _gains(
        snrs, np.maximum(snrs[0] - 1, 0, dtype=float) if before is None else before, TABLE
    )


@kernel
def _gains(snrs: np.ndarray, before: np.ndarray, table: np.ndarray) -> np.ndarray:
    gains = np.empty_like(snrs)
    for t in range(len(snrs)):
        for f in range(len(before)):
            snr = snrs[t, f] + 1e-12
            prior = max(MEMORY * before[f] + (1 - MEMORY) * max(snr - 1, 0), MIN_PRIOR_SNR)
            gain = prior / (1 + prior)
            v = gain * snr
            if v < TABLE_END:
                row = int(v / TABLE_STEP)
                between = v / TABLE_STEP - row
                gain *= (table[row] + between * (table[row + 1] - table[row])) / np.sqrt(v)
            gains[t, f] = gain = min(gain, 1)
            before[f] = gain * gain * snr
    return gains
