"""The speech-presence noise tracker of Gerkmann and Hendriks (2012)."""

import numpy as np

from voxprior.dsp.compiled import kernel
from voxprior.dsp.smoothing import smooth_both_ways
from voxprior.dsp.stft import TINY_POWER

SPEECH_SNR = 10**1.5  # xi: the a-priori SNR that is assumed wherever speech is present
BIAS = 10**0.12  # the recursion reads 1.2 dB low on stationary noise
START_FRAMES = 190


def track_noise(powers: np.ndarray) -> np.ndarray:
    """The noise in (frames, bins) powers, tracked both ways in time. Digital silence is skipped."""
    noise = np.full_like(powers, TINY_POWER)
    audible = powers.any(axis=1)
    if audible.any():
        heard = powers[audible]
        # Speech may start at once, so begin from the quietest stretch of the first seconds.
        start = 2 * smooth_both_ways(heard[:START_FRAMES]).min(axis=0)
        forwards = track_forwards(heard, tracker_state(start))
        backwards = track_forwards(heard[::-1].copy(), tracker_state(forwards[-1]))[::-1]
        noise[audible] = BIAS * np.sqrt(forwards) * np.sqrt(backwards)
    return noise


def tracker_state(start: np.ndarray) -> np.ndarray:
    """Each bin's noise, and how likely speech has lately been in it."""
    return np.stack([start.astype(np.float64) + TINY_POWER, np.full(len(start), 0.5)])


@kernel
def track_forwards(powers: np.ndarray, state: np.ndarray) -> np.ndarray:
    """Goes on from `state`, and updates it."""
    tracked, noise, lately = np.empty_like(powers), state[0], state[1]
    for t in range(len(powers)):
        for f in range(len(noise)):
            exponent = min(powers[t, f] / noise[f], 40) * SPEECH_SNR / (1 + SPEECH_SNR)
            presence = 1 / (1 + (1 + SPEECH_SNR) * np.exp(np.float32(-exponent)))
            lately[f] = 0.9 * lately[f] + 0.1 * presence
            if lately[f] > 0.99:  # or a rise in the noise would pass for speech for ever
                presence = min(presence, 0.99)
            noise[f] += 0.2 * (1 - presence) * (powers[t, f] + TINY_POWER - noise[f])
            tracked[t, f] = noise[f]
    return tracked
