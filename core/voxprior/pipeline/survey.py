"""What every job notes of a recording on the way, and reports at its end."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from voxprior.audio.recording import Recording
from voxprior.errors import InvalidInput
from voxprior.options import Segmenting
from voxprior.pipeline.channels import talker_channels
from voxprior.pipeline.energy import Energy, snr_db
from voxprior.pipeline.steps import Step
from voxprior.pipeline.timeline import DEFAULTS, Timeline
from voxprior.results import Segment, model_version


class Survey:
    def __init__(self, recording: Recording) -> None:
        self._recording, channels = recording, range(recording.channels)
        self.timelines = [Timeline(recording.frame_seconds) for _ in channels]
        self._energies = [Energy() for _ in channels]
        self.versions: set[str] = set()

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
            "warnings": self._recording.warnings(),
            "model_version": model_version(*self.versions, *versions),
        }

    def snr_db(self) -> float | None:
        spoken = any(timeline.speech().any() for timeline in self.timelines)
        return snr_db(self._energies) if spoken else None

    @cached_property
    def channels(self) -> list[int]:
        """Those that are analysed."""
        return talker_channels(self.timelines, self._energies)

    def only_channel(self) -> int:
        if len(self.channels) > 1:
            listed = ", ".join(map(str, self.channels))
            detail = f"Channels {listed} hold different talkers. Pick one with `channel`."
            raise InvalidInput("choose_channel", detail)
        return self.channels[0]

    def segments(
        self,
        rules: Segmenting = DEFAULTS,
        labels: Mapping[int, np.ndarray] | None = None,
        names: Sequence[str] = (),
    ) -> list[Segment]:
        """`labels` gives channels an index into `names`, or -1, for every frame."""
        seconds = self._recording.info().seconds
        found = [
            Segment(
                start=start,
                end=min(end, seconds),
                speaker=names[label] if label >= 0 else None,
                channel=channel if len(self.channels) > 1 else None,
            )
            for channel in self.channels
            for start, end, label in self.timelines[channel].spans(
                rules, (labels or {}).get(channel, -1)
            )
            if start < min(end, seconds)
        ]
        return sorted(found, key=lambda segment: segment.start)
