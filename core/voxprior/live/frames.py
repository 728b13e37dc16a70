"""One frame of any number of streams, through the causal prior."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from voxprior import models
from voxprior.dsp import stft
from voxprior.dsp.stft import MODEL_BINS
from voxprior.prior.features import PHASE_BINS, Past
from voxprior.prior.heads import LAST_TWO, expected_noise, filter_speech, neighbours, with_nyquist
from voxprior.prior.upper_band import Follower, extend_noise, extend_speech

ALONE = 1  # streams share the cost of working out shapes, so only a lone one has a fixed graph


class State:
    """What a stream remembers. Its size never changes."""

    def __init__(self, bins: int) -> None:
        self.past, self.upper, self.weights = Past(), Follower(bins), stft.bin_weights(bins)
        self.memories = _blank_memories()
        self.earlier = np.zeros((2, PHASE_BINS), np.complex64)


class Frame(NamedTuple):
    speech: np.ndarray  # a spectrum, on the stream's own bins
    odds: float  # their logarithm, that somebody is talking
    noise: float  # its mean square


def step(states: Sequence[State], spectra: Sequence[np.ndarray]) -> list[Frame]:
    """Moves each state on by its (1, bins) spectrum. One call of the network serves them all."""
    noisy = np.concatenate([stft.fit_bins(spectrum, MODEL_BINS) for spectrum in spectra])
    seen = [state.past.describe(noisy[n : n + 1]) for n, state in enumerate(states)]
    levels, phases, log_typical = map(np.array, zip(*seen, strict=True))
    memories = [
        np.concatenate(each, axis=1) for each in zip(*(s.memories for s in states), strict=True)
    ]
    network = models.session(models.LIVE.files[0], ALONE if len(states) == ALONE else None)
    inputs = dict(zip(_input_names(), [levels, phases, *memories], strict=True))
    gain, taps, share, log_noise, odds, *memories = network.run(None, inputs)

    recent = np.concatenate([[s.earlier for s in states], noisy[:, None, :PHASE_BINS]], axis=1)
    near = [each[:, -1] for each in neighbours(recent, LAST_TWO)]
    speech = filter_speech(noisy, with_nyquist(gain[:, 0]), taps[:, :, 0], near)
    variance = np.exp(log_noise + log_typical)[:, 0]
    noise = with_nyquist(expected_noise(share[:, 0], variance, stft.power(noisy[:, :-1])))
    frames = []
    for n, (state, whole) in enumerate(zip(states, spectra, strict=True)):
        state.memories, state.earlier = [each[:, n : n + 1] for each in memories], recent[n, 1:]
        frames.append(_on_own_bins(state, whole, speech[n : n + 1], odds.item(n), noise[n : n + 1]))
    return frames


def _on_own_bins(
    state: State, noisy: np.ndarray, speech: np.ndarray, odds: float, noise: np.ndarray
) -> Frame:
    speech = extend_speech(speech, noisy, state.upper.gains)
    if noisy.shape[1] != MODEL_BINS:
        noise = extend_noise(noise, stft.power(noisy), lambda _: state.upper.noise)
    return Frame(speech, odds, (noise @ state.weights).item() / (2 * noisy.shape[1] - 2))


@cache
def _input_names() -> list[str]:
    return [each.name for each in models.session(models.LIVE.files[0], ALONE).get_inputs()]


def _blank_memories() -> list[np.ndarray]:
    inputs = models.session(models.LIVE.files[0], ALONE).get_inputs()
    return [np.zeros(each.shape, np.float32) for each in inputs[2:]]
