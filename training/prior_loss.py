"""What the prior's network is trained to minimise."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, pad, relu

from training.loop import low_precision
from training.mixtures import Mixture
from training.prior_network import PriorNetwork
from voxprior.dsp import stft
from voxprior.dsp.smoothing import smooth_both_ways
from voxprior.prior.features import BINS, Features, describe
from voxprior.prior.heads import EITHER_SIDE, expected_noise, filter_speech, neighbours

HOP = stft.MODEL_HOP
Describe = Callable[[np.ndarray], Features]
HERTZ = torch.arange(BINS) * 31.25


def _bands(position: Tensor, first: int) -> Tensor:
    """(bins, bands): averages the bins whose `position` has the same whole part."""
    index = position.floor()
    members = (index[:, None] == index[index >= first].unique()).float()
    return members / members.sum(dim=0)


class Tables(NamedTuple):
    barks: Tensor
    third_octaves: Tensor
    smoother: Tensor
    window: Tensor


@cache
def _tables(frames: int, device: torch.device) -> Tables:
    tables = (
        _bands(7 * torch.asinh(HERTZ / 650) * 2, first=3),
        _bands(3 * torch.log2(HERTZ.clamp(min=1) / 133), first=0)[:, :15],
        smooth_both_ways(np.eye(frames, dtype=np.float32)),
        stft.sine_window(HOP),
    )
    return Tables(*(torch.as_tensor(table, device=device) for table in tables))


class Batch(NamedTuple):
    levels: Tensor
    phases: Tensor
    typical: Tensor
    noisy: Tensor
    periodogram: Tensor
    speech: Tensor
    dry: Tensor
    noise_psd: Tensor
    active: Tensor

    @classmethod
    def of(cls, mixtures: list[Mixture], describe: Describe = describe) -> Batch:
        columns = zip(*(_example(mixture, describe) for mixture in mixtures), strict=True)
        return cls(*(torch.from_numpy(np.stack(column)) for column in columns))

    @property
    def tables(self) -> Tables:
        return _tables(self.noisy.shape[1], self.noisy.device)

    def heard(self, gain: Tensor, taps: Tensor, lags: Sequence[int] = EITHER_SIDE) -> Tensor:
        """The first examples' filtered spectra, made into samples and analysed again."""
        noisy, window = self.noisy[: len(gain)], self.tables.window
        spectra = filter_speech(noisy, gain, taps, neighbours(noisy, lags))
        early, late = (torch.fft.irfft(spectra, 2 * HOP) * window).split(HOP, dim=-1)
        hops = pad(late[:, :-1] + early[:, 1:], (0, 0, 1, 1))
        return torch.fft.rfft(torch.cat([hops[:, :-1], hops[:, 1:]], dim=-1) * window)[..., :BINS]


def _example(mixture: Mixture, describe: Describe) -> tuple[np.ndarray, ...]:
    # Scaled by the speech, so that an error counts the same at every SNR.
    scale = 1 / (mixture.speech.std() + 0.15 * mixture.noise.std() + 1e-6)
    signals = np.stack([mixture.noisy, mixture.speech, mixture.dry, mixture.noise])
    frames = stft.split_frames(scale * signals[:, :-HOP], HOP)
    spectra, powers = stft.analyse(frames[:3]), stft.periodogram(frames[::3])[..., :BINS]
    spectra[..., mixture.bins :] = powers[..., mixture.bins :] = 0
    noisy, speech, dry = spectra[..., :BINS]
    truths = speech, dry, smooth_both_ways(powers[1]), mixture.active[:-1]
    levels, phases, log_typical = describe(spectra[0])
    return levels, phases, np.exp(log_typical), noisy, powers[0], *truths


class Prediction(NamedTuple):
    speech: Tensor  # as it will be heard
    noise_prior: Tensor
    noise: Tensor
    presence: Tensor

    @classmethod
    def of(cls, batch: Batch, *outputs: Tensor, lags: Sequence[int] = EITHER_SIDE) -> Prediction:
        gain, taps, share, log_noise, presence = outputs
        variance = log_noise.exp() * batch.typical
        noise = expected_noise(share, variance, batch.periodogram)
        return cls(batch.heard(gain, taps, lags), variance, batch.tables.smoother @ noise, presence)


def predict(model: PriorNetwork, batch: Batch, dry_count: int) -> tuple[Prediction, Tensor]:
    """With the first examples' speech without its room."""
    first = slice(dry_count)
    with low_precision():
        *outputs, states = model.trunk(batch.levels, batch.phases)
        dry = model.room(batch.levels[first], batch.phases[first], states[:, first].contiguous())
    return Prediction.of(batch, *outputs), batch.heard(*dry)


def loss_terms(model: PriorNetwork, batch: Batch, dry_count: int) -> dict[str, Tensor]:
    found, dry = predict(model, batch, dry_count)
    terms = speech_errors(*map(torch.view_as_real, (dry, batch.dry[:dry_count])), batch.tables)
    return errors(found, batch) | {"dry": 0.5 * torch.stack(list(terms.values())).sum()}


def errors(found: Prediction, batch: Batch) -> dict[str, Tensor]:
    return speech_errors(*map(torch.view_as_real, (found.speech, batch.speech)), batch.tables) | {
        "noise": noise_error(found.noise_prior, found.noise, batch.noise_psd, batch.typical),
        "presence": 0.4 * binary_cross_entropy_with_logits(found.presence, batch.active),
    }


class Powers(NamedTuple):
    """Of spectra whose last axis holds their real and imaginary parts."""

    found: Tensor
    true: Tensor
    shared: Tensor

    @classmethod
    def of(cls, speech: Tensor, truth: Tensor) -> Powers:
        (real, imag), (true_real, true_imag) = speech.unbind(-1), truth.unbind(-1)
        power = real.square() + imag.square() + 1e-8
        true_power = true_real.square() + true_imag.square() + 1e-8
        return cls(power, true_power, real * true_real + imag * true_imag)

    def compressed_error(self) -> Tensor:
        """Of |X|^0.3. The complex error is expanded, to spare whole-array passes."""
        log_power, true_log_power = self.found.log(), self.true.log()
        size, true_size = (0.15 * log_power).exp(), (0.15 * true_log_power).exp()
        aligned = self.shared * (-0.35 * (log_power + true_log_power)).exp()
        return (size - true_size).square().mean() + 0.6 * (size * true_size - aligned).mean()


def speech_errors(speech: Tensor, truth: Tensor, tables: Tables) -> dict[str, Tensor]:
    power, true_power, agreement = powers = Powers.of(speech, truth)
    error = (power + true_power - 2 * agreement).mean(dim=(1, 2))
    return {
        "compressed": 10 * powers.compressed_error(),
        "snr": 0.3 * (error + 1e-3).log().mean(),
        "loudness": 0.5 * _loudness_error(power, true_power, tables.barks),
        "envelope": _envelope_error(power, true_power, tables.third_octaves),
    }


def noise_error(prior: Tensor, posterior: Tensor, truth: Tensor, typical: Tensor) -> Tensor:
    """Errors of log powers. Those of single bins miss the peaks, so each frame's sum counts too."""
    hidden = 1e-3 * typical + 1e-8  # under speech 30 dB stronger, nothing can tell the level
    prior, posterior, truth = prior + hidden, posterior + hidden, truth + hidden
    prior_error, error = ((psd.log() - truth.log()).abs().mean() for psd in (prior, posterior))
    level_error = (posterior.sum(dim=-1) / truth.sum(dim=-1)).log().abs().mean()
    return 0.7 * error + 0.1 * prior_error + 0.15 * level_error


def _loudness_error(power: Tensor, true_power: Tensor, barks: Tensor) -> Tensor:
    """Loudness differences in Bark bands. As for listeners, added sound weighs more than lost."""
    heard, true = power @ barks + 1e-4, true_power @ barks + 1e-4
    loudness, true_loudness = heard**0.23, true**0.23
    audible = relu((loudness - true_loudness).abs() - 0.15 * torch.minimum(loudness, true_loudness))
    added = (((heard + 1e-3) / (true + 1e-3)).detach() - 2).clamp(0, 12)
    frames = 2 * (audible.square().mean(dim=-1) + 1e-8).sqrt() + 0.4 * (audible * added).mean(
        dim=-1
    )
    syllables = (frames.unfold(1, 20, 10).pow(4).mean(dim=-1) + 1e-12) ** 0.25
    return syllables.square().mean(dim=-1).sqrt().mean()


def _envelope_error(power: Tensor, true_power: Tensor, bands: Tensor) -> Tensor:
    """One less the correlation of third-octave envelopes over 384 ms, for intelligibility."""
    heard, true = ((p @ bands).sqrt().unfold(1, 24, 6) for p in (power, true_power))
    spoken = (true.amax(dim=(2, 3)) > 0.3).unsqueeze(-1)
    heard, true = heard - heard.mean(dim=-1, keepdim=True), true - true.mean(dim=-1, keepdim=True)
    correlation = torch.cosine_similarity(heard, true, dim=-1, eps=1e-3)
    return ((1 - correlation) * spoken).mean()
