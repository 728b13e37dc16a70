"""One stream's samples on their way in and out. Several lines can advance as one batch."""

import math
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from voxprior.dsp import stft
from voxprior.dsp.compiled import exact_kernel
from voxprior.live.events import NoiseMeter, Report, Segmenter
from voxprior.live.frames import Frame, State, step
from voxprior.live.naming import Listener, Question
from voxprior.options import MAX_STREAM_RATE, StreamOptions
from voxprior.pipeline.sound import attenuate

FAINTEST = 1e-8  # from peak to peak. Less is a mute, which the network never hears
OFFSET_MEMORY = 64  # frames


class Line:
    def __init__(
        self, options: StreamOptions, report: Report, ask: Callable[[Question], object] | None
    ) -> None:
        """`ask` hears whenever it is time to say who speaks."""
        self._options, self._ask, self._hop = options, ask, stft.hop_length(options.rate)
        self._frame_seconds, self.delay = self._hop / options.rate, 2 * self._hop
        self.segmenter = Segmenter(options, self._frame_seconds, report)
        self.meter, self.listener = NoiseMeter(self._frame_seconds, report), Listener()
        self._state = State(self._hop + 1)
        self._input = self._overhang = np.zeros(self._hop, np.float32)
        self._output = [np.zeros(self.delay, np.float32)]
        self._frames, self._samples, self._offset, self._peak = 0, 0, 0.0, 0.0

    @property
    def has_frame(self) -> bool:
        return len(self._input) >= 2 * self._hop

    def put(self, samples: np.ndarray) -> None:
        self._input = np.concatenate([self._input, samples], dtype=np.float32)
        self._samples += len(samples)

    def take(self, count: int) -> np.ndarray:
        """As many as were put can be taken, once no frame is left."""
        ready = np.concatenate(self._output)
        self._output = [ready[count:].copy()]
        return ready[:count]

    def close(self) -> None:
        """After `delay` zeros have pushed out the last samples."""
        self.segmenter.end(round((self._samples - self.delay) / self._options.rate, 3))

    def _analyse(self) -> np.ndarray | None:
        frame = self._input[: 2 * self._hop]
        low, high, mean = _extent(frame)
        self._peak = max(-low, high)
        if high - low < FAINTEST:
            return None
        self._offset += (mean - self._offset) / min(self._frames + 1, OFFSET_MEMORY)
        return stft.analyse(frame[None] - self._offset)

    def _finish(self, noisy: np.ndarray | None, frame: Frame | None) -> None:
        hop, (odds, noise) = self._hop, (frame.odds, frame.noise) if frame else (-math.inf, 0)
        if frame and noisy is not None:
            most_db = self._options.max_attenuation_db
            heard = stft.restore(attenuate(noisy, frame.speech, most_db))[0]
        else:
            heard = np.zeros(2 * hop, np.float32)
        if self._frames:  # the first frame begins before the stream does
            self._output.append(_overlapped(self._overhang, heard, max(self._peak, 1.0)))
        talking = self.segmenter.add(self._frames, odds)
        self.meter.add(self._frames, noise)
        self._overhang, self._input, self._frames = heard[hop:], self._input[hop:], self._frames + 1
        if self._ask:
            time, speaking = self._frames * self._frame_seconds, self.segmenter.speaking
            if question := self.listener.add(self._input[:hop], time, talking, speaking):
                self._ask(question)


def advance(lines: Sequence[Line]) -> None:
    """By a frame, which each must have."""
    spectra = {line: found for line in lines if (found := line._analyse()) is not None}
    stepped = step([line._state for line in spectra], list(spectra.values())) if spectra else []
    frames = dict(zip(spectra, stepped, strict=True))
    for line in lines:
        line._finish(spectra.get(line), frames.get(line))


@cache
def warm_up(streams: int) -> None:
    """Loads and compiles what a batch of so many needs, so that no audio waits for it."""
    options = StreamOptions(rate=MAX_STREAM_RATE)
    lines = [Line(options, lambda _: None, None) for _ in range(streams)]
    for line in lines:
        line.put(np.random.default_rng(0).normal(0, 0.1, line.delay))
    while lines[0].has_frame:
        advance(lines)


@exact_kernel
def _extent(frame: np.ndarray) -> tuple[float, float, float]:
    """The least and the greatest sample, and the mean of the new ones."""
    return frame.min(), frame.max(), frame[len(frame) // 2 :].mean()


@exact_kernel
def _overlapped(overhang: np.ndarray, heard: np.ndarray, ceiling: float) -> np.ndarray:
    most = np.float32(ceiling)
    return np.maximum(np.minimum(overhang + heard[: len(overhang)], most), -most)
