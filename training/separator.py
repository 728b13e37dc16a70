"""The separator: the prior's trunk, made deeper, with heads for each of two voices."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from training.loop import low_precision
from training.mixtures import Mixer, transmitted
from training.prior_loss import HOP, Powers
from training.prior_network import BANDS, WIDTH, Body, FullBand, Heads, Local, PerBand, by_band
from voxprior.dsp import stft
from voxprior.prior.features import BINS, describe
from voxprior.prior.heads import filter_speech, neighbours

TRACK_MEMORY = 48
EASY = 1e-2  # an error 14 dB under a talker. Below it, lone talkers would take all the gradient


class BandTrack(nn.Module):
    """A recurrent layer along each band, at half the frame rate, which follows its harmonics."""

    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.lstm = nn.LSTM(2 * WIDTH, TRACK_MEMORY, bidirectional=True, batch_first=True)
        self.out = nn.Linear(2 * TRACK_MEMORY, 2 * WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        pairs = self.norm(x).reshape(BANDS * x.shape[1], -1, 2 * WIDTH)
        return x + self.out(self.lstm(pairs)[0]).reshape(x.shape)


class Overlap(Body):
    """The part that runs everywhere: the logit that two people talk, and its states."""

    def __init__(self) -> None:
        super().__init__(Local(), FullBand(), Local(), FullBand(), Local(), FullBand(), Local())
        self.both = PerBand(BANDS, WIDTH, 1, 0.1)

    def forward(self, levels: Tensor, phases: Tensor) -> tuple[Tensor, Tensor]:
        states = self.states(by_band(levels, phases), levels.shape[0])
        logits = self.both(states.flatten(1, 2)).float().sum(dim=0)
        return logits.reshape(levels.shape[0], -1), states


class Voices(nn.Module):
    """The part that runs where two people talk."""

    def __init__(self) -> None:
        super().__init__()
        layers = [BandTrack, FullBand, Local] * 2
        self.blocks = nn.Sequential(*(layer() for layer in layers))
        self.norm = nn.LayerNorm(WIDTH)
        self.heads = nn.ModuleList([Heads(1), Heads(1)])
        self.presences = PerBand(BANDS, WIDTH, 2, 0.1)

    def forward(self, levels: Tensor, phases: Tensor, states: Tensor) -> tuple[Tensor, ...]:
        """Logits that each voice is heard; then each one's gain and taps."""
        inputs, states = by_band(levels, phases), self.norm(self.blocks(states))
        logits = self.presences(states.flatten(1, 2)).float().sum(dim=0)
        filters = [part for heads in self.heads for part in heads(states, inputs)]
        return logits.reshape(levels.shape[0], -1, 2), *filters


class Separator(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.overlap, self.voices = Overlap(), Voices()


class Batch(NamedTuple):
    levels: Tensor
    phases: Tensor
    noisy: Tensor
    voices: Tensor  # (batch, 2, frames, bins)
    active: Tensor  # (batch, 2, frames)

    @classmethod
    def draw(cls, mixer: Mixer, rng: Generator, count: int, length: int) -> Batch:
        columns = zip(*(_example(mixer, rng, length) for _ in range(count)), strict=True)
        return cls(*(torch.from_numpy(np.stack(column)) for column in columns))


def _example(mixer: Mixer, rng: Generator, length: int) -> tuple[np.ndarray, ...]:
    """Two talkers throughout or in part, or one alone."""
    in_room, pause_chance = rng.random() < 0.3, rng.choice([0, 0, 0.7, 0.9])
    first, second = (mixer.talker(rng, length, in_room, pause_chance) for _ in range(2))
    gain = 0 if rng.random() < 0.18 else 10 ** (-rng.uniform(0, rng.choice([6, 12])) / 20)
    snr_db = rng.uniform(5, 22) if rng.random() < 0.45 else rng.uniform(22, 60)
    noise = mixer.noise(rng, length) * 0.5 * 10 ** (-snr_db / 20)
    voices = first.signals[0], gain * second.signals[0]
    noisy, *voices, _ = transmitted(rng, np.vstack([*voices, noise], dtype="f4"), heard=[0, 1, 2])
    signals = np.stack([noisy, *voices]) / (noisy.std() + 1e-6)
    spectra = stft.analyse(stft.split_frames(signals[:, :-HOP], HOP))
    active = np.stack([first.active, second.active * bool(gain)])[:, :-1]
    return *describe(spectra[0])[:2], spectra[0, :, :BINS], spectra[1:, :, :BINS], active


def loss_terms(model: Separator, batch: Batch) -> dict[str, Tensor]:
    """Each example is scored in whichever order of the voices suits it."""
    with low_precision():
        both, states = model.overlap(batch.levels, batch.phases)
        logits, *filters = model.voices(batch.levels, batch.phases, states)
    near = neighbours(batch.noisy)
    voices = [filter_speech(batch.noisy, *filters[at : at + 2], near) for at in (0, 2)]
    found, truth = map(torch.view_as_real, (torch.stack(voices, dim=1), batch.voices))

    def errors(truth: Tensor) -> Tensor:
        return ((found - truth).square().mean(dim=(2, 3, 4)) + EASY).log().mean(dim=1)

    with torch.no_grad():
        swapped = errors(truth.flip(1)) < errors(truth)
    truth = truth.flip(1).where(swapped[:, None, None, None, None], truth)
    active = batch.active.flip(1).where(swapped[:, None, None], batch.active).mT
    return {
        "snr": errors(truth).mean(),
        "compressed": 2 * Powers.of(found, truth).compressed_error(),
        "presence": 0.3 * binary_cross_entropy_with_logits(logits, active),
        "overlap": 1.2 * binary_cross_entropy_with_logits(both, active.prod(dim=-1)),
    }
