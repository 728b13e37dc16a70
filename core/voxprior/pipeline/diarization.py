"""Who speaks when, on every channel: the talkers that names are then given to."""

from typing import NamedTuple

import numpy as np

from voxprior import models
from voxprior.audio.recording import Recording
from voxprior.enhancement.estimate import Estimate
from voxprior.options import MOST_TALKERS
from voxprior.pipeline.cast import Cast
from voxprior.pipeline.steps import Step, once_each
from voxprior.pipeline.survey import Survey
from voxprior.pipeline.timeline import Timeline
from voxprior.prior import separator
from voxprior.speakers.diarizer import BLOCK_FRAMES, Diarizer, Heard
from voxprior.speakers.groups import Group, join
from voxprior.speakers.recogniser import shipped_embedder
from voxprior.speakers.voiceprints import Reader
from voxprior.speakers.windows import Windows


class Request(NamedTuple):
    least: int = 1
    most: int = MOST_TALKERS
    overlap: bool = False  # listen for two at once, which takes as long as all the rest
    reader: Reader | None = None  # makes each talker's voiceprint
    both: bool = False  # in both bands


class Diarization:
    """The shipped speaker model tells talkers apart, whichever model then names them."""

    def __init__(self, recording: Recording, request: Request) -> None:
        self.survey, self._request, self._embedder = Survey(recording), request, shipped_embedder()
        self.survey.versions.add(self._embedder.version)
        self.survey.versions.update([models.SEPARATOR.version] if request.overlap else [])
        self.overlaps = [Timeline(recording.frame_seconds) for _ in range(recording.channels)]
        block_frames = BLOCK_FRAMES // max(recording.channels // 2, 1)  # to bound the memory
        self._diarizers = [
            Diarizer(self._embedder.talker_space, request.least, channel, block_frames)
            for channel in range(recording.channels)
        ]

    def add(self, step: Step) -> None:
        self.survey.add(step)
        heard = once_each(self._hear, step.estimates)
        for diarizer, overlaps, each in zip(self._diarizers, self.overlaps, heard, strict=True):
            overlaps.add(each.overlap)
            diarizer.add(each)

    def finish(self) -> tuple[Cast, np.ndarray]:
        """Also each talker's voiceprint, if a reader was given."""
        labels, groups, voiceprints = {}, list[Group](), []
        for channel in self.survey.channels:
            own = (diarizer := self._diarizers[channel]).finish()
            labels[channel] = np.where(own >= 0, own + len(groups), -1)
            groups += diarizer.groups
            voiceprints += diarizer.voiceprints
        if not groups:
            return Cast(self.survey, labels), np.zeros(0)
        talkers = join(groups, self._embedder.talker_space, self._request.least, self._request.most)
        renumbered = np.append(talkers, -1).astype(np.int16)
        cast = Cast(self.survey, {channel: renumbered[own] for channel, own in labels.items()})
        members = np.equal.outer(cast.origins, talkers[: len(voiceprints)])
        return cast, members @ np.array(voiceprints)

    def _hear(self, found: Estimate) -> Heard:
        request, core, talking = self._request, found.noisy.core, found.presence > 0.5
        overlap = np.zeros(len(talking), np.float32)
        if not talking[core].any():
            return Heard(talking[core], overlap[core], None, None)
        if request.overlap:
            overlap = separator.overlap(found.noisy.wideband)
        embed = self._embedder.read(found, narrow=False)
        windows = Windows.of(embed, found.talking, core)
        if not request.reader:
            return Heard(talking[core], overlap[core], windows, None)
        read = request.reader.read(found, request.both, {self._embedder.version: embed})
        return Heard(
            talking[core],
            overlap[core],
            windows,
            lambda stretches: read([frames + core.start for frames in stretches]),
        )
