"""One frame of any number of streams, through the causal prior."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from voxprior import models
from voxprior.dsp import stft
from voxprior.dsp.compiled import kernel
from voxprior.dsp.stft import MODEL_BINS
from voxprior.prior.features import PHASE_BINS, Past
from voxprior.prior.heads import LAST_TWO, expected_noise, filter_speech, neighbours, with_nyquist
from voxprior.prior.upper_band import Follower

ALONE = 1  # streams share the cost of working out shapes, so only a lone one has a fixed graph


class State:
    """What a stream remembers. Its size never changes."""

    def __init__(self, bins: int) -> None:
        self.past, self.upper, self.memories = Past(), Follower(bins), _blank_memories()
        self.weights = stft.bin_weights(bins) / (2 * bins - 2)
        self.recent = np.zeros((3, PHASE_BINS), np.complex64)


class Frame(NamedTuple):
    speech: np.ndarray  # a spectrum, on the stream's own bins
    odds: float  # their logarithm, that somebody is talking
    noise: float  # its mean square


def step(states: Sequence[State], spectra: Sequence[np.ndarray]) -> list[Frame]:
    """Moves each state on by its (1, bins) spectrum. One call of the network serves them all."""
    noisy = [stft.fit_bins(spectrum, MODEL_BINS) for spectrum in spectra]
    seen = [state.past.describe(own) for state, own in zip(states, noisy, strict=True)]
    if alone := len(states) == ALONE:
        (levels, phases, _), memories = seen[0], states[0].memories
    else:
        levels, phases, _ = map(np.concatenate, zip(*seen, strict=True))
        memories = [np.hstack(each) for each in zip(*(s.memories for s in states), strict=True)]
    network = models.session(models.LIVE.files[0], ALONE if alone else None)
    inputs = dict(zip(_input_names(), [levels[:, None], phases[:, None], *memories], strict=True))
    gain, taps, share, log_noise, odds, *memories = network.run(None, inputs)
    frames = []
    for n, state in enumerate(states):
        state.memories = memories if alone else [each[:, n : n + 1] for each in memories]
        heads = gain, taps, share, log_noise
        speech, noise = _apply(n, noisy[n], state.recent, seen[n].log_typical, *heads)
        speech, noise = state.upper.extend(speech, noise, spectra[n])
        frames.append(Frame(speech, odds.item(n), noise.dot(state.weights).item()))
    return frames


@kernel
def _apply(
    n: int,
    noisy: np.ndarray,
    recent: np.ndarray,
    log_typical: np.ndarray,
    gain: np.ndarray,
    taps: np.ndarray,
    share: np.ndarray,
    log_noise: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Stream n's speech and noise. On one frame, NumPy's calls would cost more than their work."""
    for f in range(PHASE_BINS):
        recent[0, f], recent[1, f], recent[2, f] = recent[1, f], recent[2, f], noisy[0, f]
    near = [each[2:] for each in neighbours(recent, LAST_TWO)]
    speech = filter_speech(noisy, with_nyquist(gain[n]), taps[:, n], near)
    powers = stft.power(noisy)[:, :-1]
    noise = expected_noise(share[n], np.exp(log_noise[n] + log_typical), powers)
    return speech, with_nyquist(noise.astype(np.float32))


@cache
def _input_names() -> list[str]:
    return [each.name for each in models.session(models.LIVE.files[0], ALONE).get_inputs()]


def _blank_memories() -> list[np.ndarray]:
    inputs = models.session(models.LIVE.files[0], ALONE).get_inputs()
    return [np.zeros(each.shape, np.float32) for each in inputs[2:]]
