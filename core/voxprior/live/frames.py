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
from voxprior.prior.upper_band import Follower, extend_noise, extend_speech

ALONE = 1  # streams share the cost of working out shapes, so only a lone one has a fixed graph


class State:
    """What a stream remembers. Its size never changes."""

    def __init__(self, bins: int) -> None:
        self.past, self.upper, self.weights = Past(), Follower(bins), stft.bin_weights(bins)
        self.memories = _blank_memories()
        self.recent = np.zeros((3, PHASE_BINS), np.complex64)


class Frame(NamedTuple):
    speech: np.ndarray  # a spectrum, on the stream's own bins
    odds: float  # their logarithm, that somebody is talking
    noise: float  # its mean square


def step(states: Sequence[State], spectra: Sequence[np.ndarray]) -> list[Frame]:
    """Moves each state on by its (1, bins) spectrum. One call of the network serves them all."""
    noisy = _joined([stft.fit_bins(spectrum, MODEL_BINS) for spectrum in spectra], 0)
    seen = [state.past.describe(noisy[n : n + 1]) for n, state in enumerate(states)]
    levels, phases, log_typical = (_joined(each, 0) for each in zip(*seen, strict=True))
    memories = [_joined(each, 1) for each in zip(*(s.memories for s in states), strict=True)]
    network = models.session(models.LIVE.files[0], ALONE if len(states) == ALONE else None)
    inputs = dict(zip(_input_names(), [levels[:, None], phases[:, None], *memories], strict=True))
    gain, taps, share, log_noise, odds, *memories = network.run(None, inputs)
    frames = []
    for n, (state, whole) in enumerate(zip(states, spectra, strict=True)):
        state.memories = [each[:, n : n + 1] for each in memories]
        speech, noise = _apply(n, noisy, state.recent, log_typical, gain, taps, share, log_noise)
        frames.append(_on_own_bins(state, whole, speech, odds.item(n), noise))
    return frames


def _joined(arrays: Sequence[np.ndarray], axis: int) -> np.ndarray:
    return np.concatenate(arrays, axis) if len(arrays) > 1 else np.ascontiguousarray(arrays[0])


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
    own = noisy[n : n + 1]
    recent[0], recent[1], recent[2] = recent[1].copy(), recent[2].copy(), own[0, :PHASE_BINS]
    near = [each[2:] for each in neighbours(recent, LAST_TWO)]
    speech = filter_speech(own, with_nyquist(gain[n]), taps[:, n], near)
    powers = stft.power(own)[:, :-1]
    noise = expected_noise(share[n], np.exp(log_noise[n] + log_typical[n]), powers)
    return speech, with_nyquist(noise.astype(np.float32))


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
