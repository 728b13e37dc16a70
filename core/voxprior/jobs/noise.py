"""The noise in a recording: its PSD frame by frame, and a summary."""

import numpy as np

from voxprior.audio.recording import Recording
from voxprior.dsp import stft
from voxprior.dsp.chunks import LARGEST_SCALE, Chunk
from voxprior.dsp.pooling import Pooled
from voxprior.enhancement import methods
from voxprior.jobs.scan import Scan
from voxprior.jobs.sink import Sink
from voxprior.noise import estimators
from voxprior.options import NoiseOptions
from voxprior.results import Levels, NoiseResult

LEVEL_FRAMES, MOST_LEVELS = 4, 2000


def estimate_noise(
    recording: Recording, options: NoiseOptions, sink: Sink, noise: Recording | None = None
) -> NoiseResult:
    """The per-frame PSD goes to `sink`, as a one-sided density and the mean over channels."""
    scan, clip = Scan(recording, sink), NoiseClip(noise, recording.rate)
    frequencies = np.fft.rfftfreq(2 * scan.hop, 1 / recording.rate)
    density = stft.bin_weights(len(frequencies)) / np.float32(recording.rate * recording.channels)
    levels, spectrum = Pooled(MOST_LEVELS, LEVEL_FRAMES), np.zeros(len(frequencies))
    for step in scan:
        estimates = step.each(estimators.estimate, options.method, clip.scaled_for(step.chunk))
        scan.note(step, list(map(methods.beside_noise, step.channels, estimates)))
        total = np.sum([estimate.psd[step.chunk.core] for estimate in estimates], axis=0)
        psd = total * (density * step.chunk.power_scale)
        sink.rows("psd", psd)
        levels.add(psd.sum(axis=1, keepdims=True) * frequencies[1])
        spectrum += psd.sum(axis=0)

    sink.array("psd", "times", scan.timeline.times())
    sink.array("psd", "frequencies", frequencies)
    spectrum /= levels.rows
    return NoiseResult(
        **scan.finish(estimators.model_names(options.method, clip.given)),
        method=options.method,
        level_dbfs=_decibels(spectrum.sum(keepdims=True) * frequencies[1])[0],
        snr_db=scan.timeline.snr_db(),
        frequencies=frequencies.tolist(),
        mean_psd_db=_decibels(spectrum),
        levels=Levels(
            times=(levels.centres() * scan.timeline.frame_seconds).round(3).tolist(),
            dbfs=_decibels(levels.means()[:, 0]),
        ),
    )


class NoiseClip:
    """The mean periodogram of a caller's clip of noise alone, as it would be at `rate`."""

    def __init__(self, clip: Recording | None, rate: int) -> None:
        self.given = clip is not None
        self._powers, frames = np.zeros(stft.MODEL_BINS), 0
        if clip is None:
            return
        for chunk, channels in Scan(clip, Sink()):
            for analysis in channels:
                powers = stft.fit_bins(analysis.periodogram[chunk.core], stft.MODEL_BINS)
                self._powers += powers.sum(axis=0, dtype=float) * chunk.power_scale
                frames += int(powers.any(axis=1).sum())
        self._powers *= rate / clip.rate / max(frames, 1)

    def scaled_for(self, chunk: Chunk) -> np.ndarray | None:
        if not self.given:
            return None
        scale = np.clip(chunk.scale, 1 / LARGEST_SCALE, LARGEST_SCALE)
        return np.minimum(self._powers / scale**2, 1e6).astype(np.float32)


def _decibels(powers: np.ndarray) -> list[float | None]:
    return [round(10 * float(np.log10(power)), 2) if power > 0 else None for power in powers]
