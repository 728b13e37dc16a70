"""The pass over a recording that every job makes, and what it notes down on the way."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from voxprior import models
from voxprior.audio.recording import Recording
from voxprior.dsp import stft
from voxprior.dsp.chunks import Chunk, chunks
from voxprior.enhancement.methods import Speech
from voxprior.jobs.sink import Sink
from voxprior.jobs.timeline import Timeline
from voxprior.prior.analysis import Analysis

Found = TypeVar("Found")


class Step(NamedTuple):
    chunk: Chunk
    channels: list[Analysis]  # much stereo is one signal twice, and those share an analysis

    def each(self, work: Callable[..., Found], *arguments: object) -> list[Found]:
        """`work(analysis, *arguments)` for every channel, done once for those that are the same."""
        done = {analysis: work(analysis, *arguments) for analysis in dict.fromkeys(self.channels)}
        return [done[analysis] for analysis in self.channels]


class Scan:
    def __init__(self, recording: Recording, sink: Sink) -> None:
        self.recording, self.sink = recording, sink
        self.hop = stft.hop_length(recording.rate)
        self.timeline = Timeline(recording, self.hop)
        self._bounds: list[np.ndarray] = []

    def __iter__(self) -> Iterator[Step]:
        for chunk in chunks(self.recording.blocks(), self.hop, self.recording.channels):
            first = Analysis(chunk.samples[0], self.hop, chunk.core)
            channels = [first] + [
                first
                if np.array_equal(samples, chunk.samples[0])
                else Analysis(samples, self.hop, chunk.core)
                for samples in chunk.samples[1:]
            ]
            self.sink.spectra("input", chunk, [channel.spectra for channel in channels])
            yield Step(chunk, channels)
        if self._bounds:
            self.sink.array("posteriors", "lower_bound", np.sum(self._bounds, axis=0))

    def note(self, step: Step, speech: Sequence[Speech]) -> None:
        """Keep each channel's activity, and pass the posteriors on."""
        core = step.chunk.core
        for channel, (analysis, found) in enumerate(zip(step.channels, speech, strict=True)):
            self.timeline.add(
                channel,
                analysis.spectra[core],
                found.spectra[core],
                found.presence[core],
                step.chunk.scale,
            )
        self._bounds += [found.bound for found in speech if found.bound is not None]
        posteriors = np.mean([found.posteriors[core] for found in speech], axis=0)
        self.sink.rows("posteriors", posteriors.astype(np.float32))

    def finish(self, states: Sequence[str]) -> dict[str, Any]:
        """Label the posteriors' axes, and return the fields that every result has."""
        self.sink.array("posteriors", "states", np.array(states))
        self.sink.array("posteriors", "times", self.timeline.times())
        return {
            "input": self.recording.info(),
            "warnings": self.recording.warnings(),
            "model_version": models.version(),
        }
