"""What a job is given, and where it puts what is too large for its result."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from voxprior.audio.outlets import ArrayOutlet, Outlet
from voxprior.audio.recording import Recording
from voxprior.errors import InvalidInput
from voxprior.pipeline.cast import Cast
from voxprior.pipeline.clips import talker_clips
from voxprior.pipeline.pictures import Spectrograms
from voxprior.pipeline.steps import Step
from voxprior.speakers.gallery import Gallery
from voxprior.speakers.recogniser import Recogniser, configured


@dataclass
class Task:
    recording: Recording
    noise: Recording | None = None
    gallery: Gallery | None = None
    keep: Gallery | None = None  # of one voice
    keep_sample: Recording | None = None
    recogniser: Callable[[], Recogniser] = configured

    outlet: Outlet = field(default_factory=ArrayOutlet)
    # Takes the next frames of `psd` or `posteriors`. `labels` has their axes, under the same name.
    rows: Callable[[str, np.ndarray], object] = lambda *_: None
    labels: dict[str, dict[str, np.ndarray]] = field(default_factory=lambda: defaultdict(dict))
    pictures: Spectrograms | None = None
    clips: Callable[[dict[str, np.ndarray]], object] | None = None  # takes each talker's speech

    @property
    def speakers(self) -> Gallery:
        if self.gallery is None:
            raise InvalidInput("no_speakers", "This job needs speakers to look for.")
        return self.gallery

    def feed(
        self, steps: Iterable[Step], *consumers: Callable[[Step], object], posteriors: bool = True
    ) -> None:
        """Give each step to the consumers, and keep what every job offers of it."""
        labels, frames = self.labels["posteriors"], 0
        for step in steps:
            for consume in (*consumers, self._draw, *[self._keep_posteriors] * posteriors):
                consume(step)
            frames += step.chunk.core.stop - step.chunk.core.start
            del step  # or it would still be held while the next is made
        labels["times"] = np.arange(frames) * self.recording.frame_seconds

    def keep_talkers(self, cast: Cast, states: tuple[list[str], np.ndarray] | None = None) -> None:
        """Their clips; and posteriors, given states and each talker's probabilities of them."""
        if self.clips:
            self.clips(talker_clips(self.recording, cast))
        if states:
            self.labels["posteriors"]["states"] = np.array(["silence", *states[0]])
            for block in cast.posteriors(states[1]):
                self.rows("posteriors", block)

    def _draw(self, step: Step) -> None:
        if self.pictures:
            self.pictures.add("input", step.chunk, [found.noisy.whole for found in step.estimates])

    def _keep_posteriors(self, step: Step) -> None:
        chunk, estimates = step
        posteriors = np.mean([found.posteriors[chunk.core] for found in estimates], axis=0)
        self.rows("posteriors", posteriors.astype(np.float32))
        labels = self.labels["posteriors"]
        labels["states"] = np.array(estimates[0].states)
        for bound in (found.bound for found in estimates if found.bound is not None):
            labels["lower_bound"] = labels.get("lower_bound", 0) + bound
