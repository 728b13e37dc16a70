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
from training.prior_network import BANDS, WIDTH, Body, FullBand, Heads, Local, PerBand
from voxprior.dsp import stft
from voxprior.prior.features import BINS, alternation, describe
from voxprior.prior.heads import filter_speech


class Separator(Body):
    def __init__(self) -> None:
        super().__init__()
        self.blocks.extend([FullBand(), Local()])
        self.voices = nn.ModuleList([Heads(1), Heads(1)])
        self.presences = PerBand(BANDS, WIDTH, 3, 0.1)

    def forward(self, levels: Tensor, phases: Tensor) -> tuple[Tensor, ...]:
        """Logits that each voice is heard, and that both are; then each one's gain and taps."""
        states, inputs = self.states(levels, phases)
        logits = self.presences(states.flatten(1, 2)).float().sum(dim=0)
        filters = [part for heads in self.voices for part in heads(states, inputs)]
        return logits.reshape(levels.shape[0], -1, 3), *filters


class Overlap(nn.Module):
    """The part that diarization runs."""

    def __init__(self, separator: Separator) -> None:
        super().__init__()
        self.separator = separator

    def forward(self, levels: Tensor, phases: Tensor) -> Tensor:
        return self.separator(levels, phases)[0][..., 2]


class Batch(NamedTuple):
    levels: Tensor
    phases: Tensor
    noisy: Tensor
    voices: Tensor  # (batch, 2, frames, bins)
    active: Tensor  # (batch, 2, frames)

    @classmethod
    def draw(cls, mixer: Mixer, rng: Generator, count: int, length: int) -> "Batch":
        columns = zip(*(_example(mixer, rng, length) for _ in range(count)), strict=True)
        return cls(*(torch.from_numpy(np.stack(column)) for column in columns))


def _example(mixer: Mixer, rng: Generator, length: int) -> tuple[np.ndarray, ...]:
    """Two talkers throughout or in part, or one alone."""
    in_room, pause_chance = rng.random() < 0.3, rng.choice([0, 0.7, 0.9])
    first, second = (mixer.talker(rng, length, in_room, pause_chance) for _ in range(2))
    gain = 0 if rng.random() < 0.25 else 10 ** (-rng.uniform(0, rng.choice([6, 12])) / 20)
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
        logits, *filters = model(batch.levels, batch.phases)
    turn = torch.from_numpy(alternation())
    voices = [filter_speech(batch.noisy, *filters[at : at + 2], turn) for at in (0, 2)]
    found, truth = map(torch.view_as_real, (torch.stack(voices, dim=1), batch.voices))

    def errors(truth: Tensor) -> Tensor:
        return ((found - truth).square().mean(dim=(2, 3, 4)) + 3e-3).log().mean(dim=1)

    with torch.no_grad():
        swapped = errors(truth.flip(1)) < errors(truth)
    order = torch.arange(len(truth))[:, None], torch.stack([swapped, ~swapped], dim=1).long()
    truth, active = truth[order], batch.active[order].mT
    return {
        "snr": errors(truth).mean(),
        "compressed": 2 * Powers.of(found, truth).compressed_error(),
        "presence": 0.3 * binary_cross_entropy_with_logits(logits[..., :2], active),
        "overlap": 1.2 * binary_cross_entropy_with_logits(logits[..., 2], active.prod(dim=-1)),
    }
