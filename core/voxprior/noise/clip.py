"""What a caller's clip of the noise alone shows."""

import numpy as np

from voxprior.audio.recording import Recording
from voxprior.dsp import stft
from voxprior.dsp.chunks import LARGEST_SCALE
from voxprior.dsp.smoothing import moving_mean
from voxprior.dsp.spectra import Spectra
from voxprior.prior.network import predict

FINE = 32  # times finer bins, about 1 Hz apart, in which steady tones are found
STEADY = 0.3  # the quantile over time that counts as always there


class NoiseClip:
    """Powers are as they would be at `rate`."""

    def __init__(self, clip: Recording, rate: int) -> None:
        powers, frames = np.zeros(stft.MODEL_BINS), 0
        for number, chunk in enumerate(clip.chunks()):
            channels, scale = chunk.spectra(), chunk.power_scale * rate / clip.rate
            if not number:  # half a minute shows these well enough
                tones = list(map(_tones, channels))
                self._tones = np.mean(tones, axis=0, dtype=float) * scale
                self.voice_share = float(
                    np.mean(list(map(_voice_share, channels, tones, strict=False)))
                )
            for channel in channels:
                own = stft.fit_bins(channel.periodogram[chunk.core], stft.MODEL_BINS)
                powers += own.sum(axis=0, dtype=float) * scale
                frames += int(own.any(axis=1).sum())
        self._powers = powers / max(frames, 1)

    def powers(self, like: Spectra) -> np.ndarray:
        """The mean periodogram, on the scale of `like`."""
        return _scaled(self._powers, like)

    def tones(self, like: Spectra) -> np.ndarray:
        """The power of the steady tones in each fine bin, likewise."""
        return _scaled(self._tones, like)


def without_tones(spectra: np.ndarray, tones: np.ndarray) -> np.ndarray:
    """Samples, after spectral subtraction of the tones that the recording holds throughout too."""
    fine = _fine_spectra(spectra)
    low = fine[:, : len(tones)]
    powers = stft.power(low)
    steady = np.minimum(tones[: low.shape[1]], np.quantile(powers, STEADY, axis=0))
    smooth = np.maximum(moving_mean(powers, 1), 1.5 * steady + stft.TINY_POWER)
    low *= 1 - 1.5 * steady / smooth
    return stft.synthesise(fine)[: (len(spectra) - 1) * (spectra.shape[1] - 1)]


def _fine_spectra(spectra: np.ndarray) -> np.ndarray:
    return stft.analyse(stft.split_frames(stft.synthesise(spectra), FINE * (spectra.shape[1] - 1)))


def _tones(clip: Spectra) -> np.ndarray:
    powers = stft.power(_fine_spectra(clip.wideband))
    powers = powers[1:-2] if len(powers) > 3 else powers  # the others reach past its ends
    steady, bands = np.quantile(powers, STEADY, axis=0), powers.mean(axis=0)[1:].reshape(32, -1)
    around = np.interp(np.linspace(-0.5, 31.5, len(steady)), range(32), np.median(bands, axis=1))
    return np.where(steady > 3 * around, steady, 0)


def _voice_share(clip: Spectra, tones: np.ndarray) -> float:
    """How much of it the network takes for speech, but for its tones, which can pass for song."""
    taken = stft.power(predict(Spectra(without_tones(clip.wideband, tones)).wideband).speech).sum()
    return min(float(taken / (stft.power(clip.wideband).sum() + stft.TINY_POWER)), 1)


def _scaled(powers: np.ndarray, like: Spectra) -> np.ndarray:
    scale = np.clip(like.scale, 1 / LARGEST_SCALE, LARGEST_SCALE)
    return np.minimum(powers / scale**2, 1e6).astype(np.float32)
