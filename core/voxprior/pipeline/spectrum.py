"""The noise's PSD frame by frame, and its summary."""

from typing import Any

import numpy as np

from voxprior.dsp import stft
from voxprior.dsp.pooling import Pooled
from voxprior.noise.estimators import pauses
from voxprior.pipeline.meter import NoiseMeter, decibels
from voxprior.pipeline.steps import Step
from voxprior.pipeline.task import Task

LEVEL_FRAMES, MOST_LEVELS = 4, 2000


class NoiseSpectrum:
    """The task's `psd` is a one-sided density, and the mean over channels."""

    def __init__(self, task: Task) -> None:
        self._task, recording = task, task.recording
        self._hertz = np.fft.rfftfreq(2 * recording.hop, 1 / recording.rate)
        weights = stft.bin_weights(len(self._hertz))
        self._density = weights / np.float32(recording.rate * recording.channels)
        self._levels, self._sum = Pooled(MOST_LEVELS, LEVEL_FRAMES), np.zeros(len(self._hertz))
        self._meter = NoiseMeter(recording)

    def add(self, step: Step) -> None:
        total = np.sum([np.asarray(found.noise)[step.chunk.core] for found in step.estimates], 0)
        psd = total * (self._density * step.chunk.power_scale)
        self._task.rows("psd", psd)
        self._levels.add(psd.sum(axis=1, keepdims=True) * self._hertz[1])
        self._sum += psd.sum(axis=0)
        # In pauses the meter hears the input itself, as smoothing would blur its percentiles.
        heard = [
            np.where(pauses(x.presence), x.noisy.periodogram, np.asarray(x.noise))
            for x in step.estimates
        ]
        scale = self._density * step.chunk.power_scale * self._hertz[1]
        self._meter.add(step.chunk, np.sum(heard, axis=0)[step.chunk.core] * scale)

    def finish(self, full_scale_spl: float) -> dict[str, Any]:
        """Label the PSD's axes, and return the summary's fields."""
        times, mean = self._task.labels["posteriors"]["times"], self._sum / self._levels.rows
        self._task.labels["psd"] = {"times": times, "frequencies": self._hertz}
        centres = self._levels.centres() * self._task.recording.frame_seconds
        return self._meter.finish(full_scale_spl) | {
            "level_dbfs": decibels(mean.sum(keepdims=True) * self._hertz[1])[0],
            "frequencies": self._hertz.tolist(),
            "mean_psd_db": decibels(mean),
            "levels": {
                "times": centres.round(3).tolist(),
                "dbfs": decibels(self._levels.means()[:, 0]),
            },
        }
