"""The second pass of a job that keeps one voice: plain enhancement, where it alone is heard."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import numpy as np

from voxprior.audio.recording import Recording
from voxprior.dsp import stft
from voxprior.dsp.runs import nearest, speech_mask, stretches, widened
from voxprior.dsp.smoothing import moving_mean
from voxprior.dsp.spectra import Spectra
from voxprior.enhancement.estimate import Enhancer, Estimate
from voxprior.pipeline.steps import Step, once_each, steps
from voxprior.pipeline.survey import Survey
from voxprior.pipeline.task import Task
from voxprior.pipeline.untangling import Untangler
from voxprior.pipeline.wanted import Plan, Wanted, find, not_found, sample_gallery
from voxprior.prior.separator import Part
from voxprior.prior.upper_band import extend_speech
from voxprior.results import Kept, Segment

FIRST_PASS = 0.6  # its share of the time
AUDIBLE = 0.1  # the presence at which a separated voice is let through
EASE, RAMP = 5, 2  # frames: by which the gate opens early and closes late, and each way as it moves
SHORTEST, BRIDGED = 12, 31  # frames, of the segments that are listed


def keeper_for(task: Task, main: bool, threshold: float | None) -> Keeper | None:
    """Makes the first pass, if a voice is to be kept."""
    gallery, recording = task.keep, task.recording
    if task.keep_sample:
        gallery = sample_gallery(task.keep_sample, task.recogniser())
    if not gallery and not main:
        return None
    recording.span = 0, FIRST_PASS
    wanted = find(recording, steps(recording), gallery, threshold)
    recording.span = FIRST_PASS, 1
    return Keeper(recording, wanted)


class Keeper:
    def __init__(self, recording: Recording, wanted: Wanted) -> None:
        self._recording, self._wanted, self._untangler = recording, wanted, Untangler(wanted)
        self._gates = {channel: _nearest_is_own(plan) for channel, plan in wanted.plans.items()}
        self._own: dict[int, list[np.ndarray]] = defaultdict(list)
        self._others: dict[int, list[np.ndarray]] = defaultdict(list)
        self._score, self.versions = wanted.score, wanted.versions

    def steps(self, enhancer: Enhancer) -> Iterator[Step]:
        """It fails at the end, if the voice was to be among the separated ones and is not."""
        done, leaders = 0, self._wanted.leaders
        for chunk in self._recording.chunks():
            spectra, first = chunk.spectra(), done - chunk.core.start
            ways = {
                channel: self._way(channel, spectra[channel], slice(first, first + len(spectra[0])))
                for channel in self._wanted.plans
            }
            pairs = {
                (id(noisy), n): (noisy, *ways[n]) for noisy, n in zip(spectra, leaders, strict=True)
            }
            channels = [pairs[id(noisy), n] for noisy, n in zip(spectra, leaders, strict=True)]
            yield Step(chunk, once_each(partial(_kept, enhancer), channels))
            done += chunk.core.stop - chunk.core.start
        if not self._wanted.is_sure:
            self._score = max(x for x in (self._score, self._untangler.score()) if x is not None)
            if self._score < self._wanted.threshold:
                raise not_found(self._score, self._wanted.threshold)

    def report(self, survey: Survey) -> Kept:
        def segments(masks: dict[int, list[np.ndarray]]) -> list[Segment]:
            found = [
                segment.model_copy(update={"channel": channel if len(masks) > 1 else None})
                for channel, parts in masks.items()
                for segment in survey.segments_of(
                    channel, stretches(speech_mask(np.concatenate(parts), SHORTEST, BRIDGED))
                )
            ]
            return sorted(found, key=lambda segment: segment.start)

        threshold = None if self._score is None else self._wanted.threshold
        return Kept(
            kept=segments(self._own), removed=segments(self._others), score=self._score,
            threshold=threshold,
        )  # fmt: skip

    def _way(self, channel: int, noisy: Spectra, frames: slice) -> tuple[Part, np.ndarray]:
        """The filter before the enhancer, and the gate after it."""
        plan = self._wanted.plans[channel].cut(frames)
        own, others = self._untangler.untangle(noisy, plan)
        self._own[channel].append(np.where(plan.tangled, own.presence > 0.5, plan.own)[noisy.core])
        self._others[channel].append(np.where(plan.tangled, others, plan.others)[noisy.core])
        alone = self._gates[channel].take(range(frames.start, frames.stop), mode="clip")
        is_open = widened(np.where(plan.tangled, own.presence > AUDIBLE, alone), EASE)
        return own, moving_mean(is_open[:, None].astype(np.float32), RAMP)


def _nearest_is_own(plan: Plan) -> np.ndarray:
    """A pause goes with the nearer talker, so breaths and echoes stay or go with their speech."""
    spoken = np.flatnonzero(plan.own | plan.others)
    return plan.own[nearest(spoken, np.arange(len(plan.own)))] if len(spoken) else plan.own


def _kept(enhancer: Enhancer, channel: tuple[Spectra, Part, np.ndarray]) -> Estimate:
    (noisy, own, gate), heard = channel, channel[0]
    if len(changed := np.flatnonzero((own.gain != 1).any(axis=1))):
        whole = noisy.whole.copy()
        whole[changed] = extend_speech(
            own.of(noisy.wideband)[changed], whole[changed], np.ones_like
        )
        heard = Spectra(stft.synthesise(whole), whole.shape[1] - 1, noisy.core, noisy.scale)
    found = enhancer(heard)
    posteriors = found.posteriors * gate
    posteriors[:, 0] += 1 - gate[:, 0]
    return found._replace(
        noisy=noisy,
        speech=found.speech * gate,
        dry=None if found.dry is None else found.dry * gate,
        presence=found.presence * gate[:, 0],
        posteriors=posteriors,
    )
