"""Channels that hold one scene share their gains, so that every sound keeps its place."""

from itertools import combinations

import numpy as np

from voxprior.dsp import stft
from voxprior.dsp.compiled import kernel

VOICE = slice(4, 100)  # the bins by which channels are compared
LEAK_DB = -27  # how much of one channel's speech must be in the other
NOISE_SPREAD_DB = 12  # a much noisier microphone needs gains of its own
NEGLIGIBLE_DB = -35  # of noise against speech


def share_gains(noisy: list[np.ndarray], speech: list[np.ndarray]) -> list[np.ndarray]:
    """Each channel's speech spectra. Channels that are one object stay so."""
    distinct = list({id(spectra): n for n, spectra in reversed(list(enumerate(speech)))}.values())
    scenes, shared = {n: [n] for n in distinct}, dict[int, np.ndarray]()
    for one, other in combinations(distinct, 2):
        pair = [[x[n][:, VOICE] for n in (one, other)] for x in (noisy, speech)]
        if scenes[one] is not scenes[other] and _one_scene(*pair):
            scenes |= dict.fromkeys(joined := scenes[one] + scenes[other], joined)
    for first, scene in scenes.items():
        if len(scene) > 1 and first == scene[0]:
            spectra = np.stack([noisy[n] for n in scene])
            _apply_best_gain(spectra, np.stack([speech[n] for n in scene]))
            shared |= {id(speech[n]): own for n, own in zip(scene, spectra, strict=True)}
    return [shared.get(id(own), own) for own in speech]


def _one_scene(noisy: list[np.ndarray], speech: list[np.ndarray]) -> bool:
    powers = [stft.power(own) for own in speech]
    spoken = [power.sum(axis=1) for power in powers]
    floor = 10 ** (NEGLIGIBLE_DB / 10) * max(each.sum() for each in spoken) + stft.TINY_POWER
    noises = [stft.power(x - s).sum() + floor for x, s in zip(noisy, speech, strict=True)]
    if abs(10 * np.log10(noises[0] / noises[1])) > NOISE_SPREAD_DB:
        return False
    leaked = total = 0.0
    for own, other in [(0, 1), (1, 0)]:
        leads = spoken[own] >= spoken[other]
        products, sizes = speech[own][leads].conj() * noisy[other][leads], powers[own][leads].sum(0)
        # The coherent power, less what chance gives in overlapping frames.
        coherent = stft.power(products.sum(axis=0)) - 2 * stft.power(products).sum(axis=0)
        leaked, total = leaked + (coherent / (sizes + stft.TINY_POWER)).sum(), total + sizes.sum()
    return bool(leaked > 10 ** (LEAK_DB / 10) * total)


@kernel
def _apply_best_gain(noisy: np.ndarray, speech: np.ndarray) -> None:
    """In place: the one complex gain that brings all (channels, frames, bins) nearest `speech`."""
    channels, frames, bins = noisy.shape
    for t in range(frames):
        gains, powers = np.zeros(bins, np.complex64), np.full(bins, 1e-20, np.float32)
        for channel in range(channels):
            for f in range(bins):
                x = noisy[channel, t, f]
                gains[f] += x.conjugate() * speech[channel, t, f]
                powers[f] += x.real**2 + x.imag**2
        for channel in range(channels):
            for f in range(bins):
                noisy[channel, t, f] *= gains[f] * (np.float32(1) / powers[f])
