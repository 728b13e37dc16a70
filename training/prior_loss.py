"""What the prior's network is trained to minimise."""

from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, pad, relu

from training.mixtures import Mixture
from voxprior.dsp import stft
from voxprior.dsp.smoothing import smooth_both_ways
from voxprior.prior.features import BINS, alternation, describe
from voxprior.prior.heads import filter_speech

HOP = stft.MODEL_HOP
HERTZ = torch.arange(BINS) * 31.25


class Batch(NamedTuple):
    levels: Tensor
    phases: Tensor
    typical: Tensor
    noisy: Tensor
    periodogram: Tensor
    speech: Tensor
    noise_psd: Tensor
    active: Tensor

    @classmethod
    def of(cls, mixtures: list[Mixture]) -> "Batch":
        columns = zip(*map(_example, mixtures), strict=True)
        return cls(*(torch.from_numpy(np.stack(column)) for column in columns))


def _example(mixture: Mixture) -> tuple[np.ndarray, ...]:
    # Scaled by the speech, so that an error counts the same at every SNR.
    scale = 1 / (mixture.speech.std() + 0.15 * mixture.noise.std() + 1e-6)
    frames = stft.split_frames(
        scale * np.stack([mixture.speech + mixture.noise, mixture.speech, mixture.noise])[:, :-HOP],
        HOP,
    )
    noisy, speech = stft.analyse(frames[:2])
    periodogram, noise = stft.periodogram(frames[::2])[..., :BINS]
    for bins in (noisy, speech, periodogram, noise):
        bins[:, mixture.bins :] = 0
    spectra = (noisy[:, :BINS], periodogram, speech[:, :BINS], smooth_both_ways(noise))
    return (*describe(noisy), *spectra, mixture.active[:-1])


def predict(model: nn.Module, batch: Batch) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The speech as it will be heard, the noise's prior and posterior PSDs, and presence."""
    gain, taps, share, log_noise, presence = model(batch.levels, batch.phases)
    speech = filter_speech(batch.noisy, gain, taps, torch.from_numpy(alternation()))
    variance = log_noise.exp() * batch.typical
    noise = (1 - share).square() * batch.periodogram + share * variance  # paper N's (118)
    return _resynthesised(speech), variance, _smoother(gain.shape[1]) @ noise, presence


def loss_terms(model: nn.Module, batch: Batch) -> dict[str, Tensor]:
    speech, noise_prior, noise, presence = predict(model, batch)
    real, imag = torch.view_as_real(speech).unbind(-1)
    power = real.square() + imag.square() + 1e-8
    true_real, true_imag = batch.speech.real.contiguous(), batch.speech.imag.contiguous()
    true_power = true_real.square() + true_imag.square() + 1e-8
    agreement = real * true_real + imag * true_imag

    # Spectra compressed to |X|^0.3; the complex error is expanded to spare whole-array passes.
    log_power, true_log_power = power.log(), true_power.log()
    size, true_size = (0.15 * log_power).exp(), (0.15 * true_log_power).exp()
    aligned = agreement * (-0.35 * (log_power + true_log_power)).exp()
    compressed = (size - true_size).square().mean() + 0.6 * (size * true_size - aligned).mean()

    error = (power + true_power - 2 * agreement).mean(dim=(1, 2))
    # Where speech drowns the noise by 30 dB, nothing can tell the noise's level.
    hidden = 1e-3 * batch.typical + 1e-8
    log_truth = (batch.noise_psd + hidden).log()
    prior_error, noise_error = (
        ((psd + hidden).log() - log_truth).abs().mean() for psd in (noise_prior, noise)
    )
    return {
        "compressed": 10 * compressed,
        "snr": 0.3 * (error + 1e-3).log().mean(),
        "loudness": 0.5 * _loudness_error(power, true_power),
        "envelope": _envelope_error(power, true_power),
        "noise": 0.5 * noise_error + 0.1 * prior_error,
        "presence": 0.3 * binary_cross_entropy_with_logits(presence, batch.active),
    }


def _loudness_error(power: Tensor, true_power: Tensor) -> Tensor:
    """Loudness differences in Bark bands. As for listeners, added sound weighs more than lost."""
    bands = _bands(7 * torch.asinh(HERTZ / 650) * 2, first=3)
    heard, true = power @ bands + 1e-4, true_power @ bands + 1e-4
    loudness, true_loudness = heard**0.23, true**0.23
    audible = relu((loudness - true_loudness).abs() - 0.15 * torch.minimum(loudness, true_loudness))
    added = (((heard + 1e-3) / (true + 1e-3)).detach() - 2).clamp(0, 12)
    frames = 2 * (audible.square().mean(dim=-1) + 1e-8).sqrt() + 0.4 * (audible * added).mean(
        dim=-1
    )
    syllables = (frames.unfold(1, 20, 10).pow(4).mean(dim=-1) + 1e-12) ** 0.25
    return syllables.square().mean(dim=-1).sqrt().mean()


def _envelope_error(power: Tensor, true_power: Tensor) -> Tensor:
    """One less the correlation of third-octave envelopes over 384 ms, for intelligibility."""
    bands = _bands(3 * torch.log2(HERTZ.clamp(min=1) / 133), first=0)[:, :15]
    heard, true = ((p @ bands).sqrt().unfold(1, 24, 6) for p in (power, true_power))
    spoken = (true.amax(dim=(2, 3)) > 0.3).unsqueeze(-1)
    heard, true = heard - heard.mean(dim=-1, keepdim=True), true - true.mean(dim=-1, keepdim=True)
    correlation = torch.cosine_similarity(heard, true, dim=-1, eps=1e-3)
    return ((1 - correlation) * spoken).mean()


def _bands(position: Tensor, first: int) -> Tensor:
    """(bins, bands): averages the bins whose `position` has the same whole part."""
    index = position.floor()
    members = (index[:, None] == index[index >= first].unique()).float()
    return members / members.sum(dim=0)


def _resynthesised(spectra: Tensor) -> Tensor:
    window = torch.from_numpy(stft.sine_window(HOP))
    early, late = (torch.fft.irfft(spectra, 2 * HOP) * window).split(HOP, dim=-1)
    hops = pad(late[:, :-1] + early[:, 1:], (0, 0, 1, 1))
    return torch.fft.rfft(torch.cat([hops[:, :-1], hops[:, 1:]], dim=-1) * window)[..., :BINS]


@cache
def _smoother(frames: int) -> Tensor:
    return torch.from_numpy(smooth_both_ways(np.eye(frames, dtype=np.float32)))
