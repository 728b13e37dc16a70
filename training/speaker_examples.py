"""Examples for the voiceprint: a crop of speech for the teacher, and the same degraded."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import scipy.fft
from numpy.random import Generator
from scipy.ndimage import binary_dilation

from training.banks import Bank, excerpt
from training.corpus import RATE, Clip
from training.mixtures import Mixer
from training.synthetic_noise import random_curve
from voxprior.audio import degrade
from voxprior.dsp import stft
from voxprior.prior.network import predict
from voxprior.speakers.features import NARROW_BINS, blend, log_mels

HOP = stft.MODEL_HOP


def without_pauses(clips: Sequence[Clip]) -> np.ndarray:
    """One speaker's clips end to end at one level, as the network hears only speech."""
    parts = []
    for clip in clips:
        hops = clip.samples[: len(clip.samples) // HOP * HOP].astype("f4").reshape(-1, HOP)
        rms = hops.std(axis=1) + 1e-6
        quiet, loud = np.percentile(rms, [5, 95])
        talking = rms > np.clip(3 * quiet, loud / 30, loud / 4)
        kept = hops[binary_dilation(talking, iterations=4)]
        parts.append((kept * (0.1 / max(loud, 0.01))).astype("f2"))
    return np.concatenate(parts).ravel()


class Examples:
    def __init__(self, clips: Sequence[Clip], mixer: Mixer, noises: int) -> None:
        by_speaker = defaultdict(list)
        for clip in clips:
            by_speaker[clip.speaker].append(clip)
        # Voices are scarcer than speech: four times the speech comes up little over twice as often.
        self._speech = Bank(
            [v for v in map(without_pauses, by_speaker.values()) if len(v) > RATE], power=0.6
        )
        rng = np.random.default_rng(0)
        self._noises = [mixer.noise(rng, 4 * RATE).astype("f4") for _ in range(noises)]
        self._rooms = mixer.rooms

    def of_one_voice(
        self, rng: Generator, count: int, frames: int, enhanced: bool
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """Clean crops' samples, each with the network's input. Another speed is another voice."""
        source = scipy.fft.next_fast_len(round(frames * HOP * rng.uniform(0.86, 1.14)), real=True)
        speech = self._speech.clips[self._speech.pick(rng)]
        return [
            self._example(rng, excerpt(rng, speech, source), frames, enhanced) for _ in range(count)
        ]

    def _example(
        self, rng: Generator, source: np.ndarray, frames: int, enhanced: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        length = frames * HOP
        spectrum = stft.fit_bins(scipy.fft.rfft(source), length // 2 + 1)
        heard = clean = scipy.fft.irfft(spectrum)
        if rng.random() < 0.25:
            heard = scipy.fft.irfft(spectrum * self._rooms.draw(rng, length)[0])
        if noisy := rng.random() < 0.5:
            # Until the prior is used, weaker noise stands in for what it would leave.
            snr_db = rng.uniform(0, 18) if enhanced else rng.uniform(5, 26)
            noise = excerpt(rng, self._noises[rng.integers(len(self._noises))], length)
            heard = degrade.in_noise(heard, noise, snr_db)
        if narrow := rng.random() < 0.3:
            heard = degrade.telephone(rng, heard)
        spectra = stft.analyse(stft.split_frames(heard, HOP)[:frames])
        spectra *= random_curve(rng, stft.MODEL_BINS, rng.uniform(0, 5))
        if narrow and rng.random() < 0.9:
            spectra[:, NARROW_BINS:] = 0
        elif rng.random() < 0.12:
            spectra[:, rng.integers(NARROW_BINS, stft.MODEL_BINS) :] *= rng.choice([0, 0.003])
        if noisy and enhanced:
            spectra = blend(predict(spectra).speech, spectra)
        return clean, log_mels(spectra)
