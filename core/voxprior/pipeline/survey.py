"""What every job notes of a recording on the way, and reports at its end."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from voxprior.audio.recording import Recording
from voxprior.dsp import cutting
from voxprior.dsp.runs import stretches
from voxprior.errors import InvalidInput
from voxprior.options import Segmenting
from voxprior.pipeline.channels import likeness, talker_channels
from voxprior.pipeline.energy import Energy, snr_db
from voxprior.pipeline.steps import Step
from voxprior.pipeline.timeline import DEFAULTS, Timeline
from voxprior.results import Notice, Segment, model_version


class Survey:
    def __init__(self, recording: Recording) -> None:
        self._recording, channels = recording, range(recording.channels)
        self.timelines = [Timeline(recording.frame_seconds) for _ in channels]
        self._energies = [Energy() for _ in channels]
        self.versions: set[str] = set()
        self.notices: list[Notice] = []

    def add(self, step: Step) -> None:
        core = step.chunk.core
        for timeline, energy, found in zip(
            self.timelines, self._energies, step.estimates, strict=True
        ):
            timeline.add(found.presence[core])
            energy.add(found.noisy.whole[core], found.speech[core], step.chunk.scale)
            self.versions.update(found.versions)

    def facts(self, *versions: str) -> dict[str, Any]:
        """The fields that every result has. `versions` are those of any further models."""
        return {
            "input": self._recording.info(),
            "warnings": self._recording.warnings() + self.notices,
            "model_version": model_version(*self.versions, *versions),
        }

    def snr_db(self) -> float | None:
        spoken = any(timeline.speech().any() for timeline in self.timelines)
        return snr_db(self._energies) if spoken else None

    @cached_property
    def channels(self) -> list[int]:
        """Those that are analysed."""
        return talker_channels(self.timelines, self._energies)

    def leader(self, channel: int) -> int:
        """The analysed channel that hears what this one does."""
        if len(self.channels) == 1:
            return self.channels[0]
        return max(self.channels, key=partial(likeness, self.timelines, self._energies, channel))

    def only_channel(self) -> int:
        if len(self.channels) > 1:
            listed = ", ".join(map(str, self.channels))
            detail = f"Channels {listed} hold different talkers. Pick one with `channel`."
            raise InvalidInput("choose_channel", detail)
        return self.channels[0]

    def talking_seconds(self) -> float:
        return round(sum(self.timelines[c].talking_seconds() for c in self.channels), 3)

    def segments(self, rules: Segmenting = DEFAULTS) -> list[Segment]:
        found, seconds = [], self._recording.frame_seconds
        for channel in self.channels:
            speech = self.timelines[channel].speech(rules)
            spans = cutting.padded(stretches(speech), round(rules.pad / seconds), len(speech))
            if rules.max_speech:
                most, envelope = (
                    int((rules.max_speech - 1e-3) / seconds),
                    self._energies[channel].envelope(),
                )
                spans = list(cutting.split(spans, most, envelope))
            found += self.segments_of(channel, spans)
        return sorted(found, key=lambda segment: segment.start)

    def segments_of(
        self, channel: int, spans: Sequence[tuple[int, int]], **labels: str | None
    ) -> list[Segment]:
        """From the first and the stop frame of each."""
        recording, named = self._recording, channel if len(self.channels) > 1 else None
        edges = ((np.array(spans) - 0.5) * recording.frame_seconds).round(3)
        return [
            Segment(start=start, end=end, channel=named, **labels)
            for start, end in edges.clip(0, recording.info().seconds)
            if start < end
        ]
