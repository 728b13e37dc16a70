"""From estimates back to samples."""

import numpy as np

from voxprior.audio.limiter import limit
from voxprior.audio.writers import Write
from voxprior.dsp import stft
from voxprior.enhancement.scenes import share_gains
from voxprior.pipeline.steps import Step, once_each
from voxprior.pipeline.task import Task


class Sound:
    """Turns chunks into audio, fading from each to the next over a hop."""

    def __init__(self, task: Task, max_attenuation_db: float, write: Write) -> None:
        self._write = write
        self._task, self._most_db = task, max_attenuation_db
        self._overhang: np.ndarray | None = None

    def add(self, step: Step) -> None:
        (chunk, estimates), task = step, self._task
        noisy = [found.noisy.whole for found in estimates]
        speech = share_gains(noisy, [x.speech if x.dry is None else x.dry for x in estimates])
        inputs = {id(own): whole for own, whole in zip(speech, noisy, strict=True)}
        heard = once_each(lambda own: attenuate(inputs[id(own)], own, self._most_db), speech)
        if task.pictures:
            task.pictures.add("enhanced", chunk, heard)
        start, stop, hop = chunk.core.start * chunk.hop, chunk.core.stop * chunk.hop, chunk.hop
        signal = np.column_stack(once_each(stft.synthesise, heard))
        # Filtering can raise a peak. It may not pass full scale, unless the input did.
        ceiling = min(max(1, 1 / chunk.scale), 1e3)
        signal = limit(signal[: chunk.samples.shape[1]], ceiling, task.recording.rate)
        signal = np.multiply(signal, chunk.scale, dtype=chunk.dtype)
        if self._overhang is not None:
            rise = np.linspace(0, 1, hop, dtype=np.float32)[:, None]
            signal[start : start + hop] *= rise
            signal[start : start + hop] += (1 - rise) * self._overhang
        self._overhang = signal[stop : stop + hop]
        self._write(signal[start:stop])


def attenuate(noisy: np.ndarray, speech: np.ndarray, most_db: float) -> np.ndarray:
    """The speech, and all else turned down by so much."""
    heard = speech - noisy
    heard *= 1 - 10 ** (-most_db / 20)
    heard += noisy
    return heard
