"""Whether a recording is of the person it is said to be."""

from functools import partial, reduce
from operator import add
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from voxprior.options import Options
from voxprior.results import Result, Summary, number, words

if TYPE_CHECKING:
    from voxprior.pipeline.task import Task


class VerifyOptions(Options):
    threshold: float | None = Field(
        None, description="A log-likelihood ratio. The default aims at 1 % false accepts."
    )


class VerifyResult(Result):
    decision: Literal["accepted", "rejected", "not_enough_speech"]
    score: float | None
    threshold: float
    speech_seconds: float

    def summary(self) -> Summary:
        scores = f"score {number(self.score)}, threshold {number(self.threshold)}"
        return [f"{words(self.decision)}: {scores}."]


def run(task: "Task", options: VerifyOptions) -> VerifyResult:
    """Check a claimed speaker. A match is no defence against replayed or cloned speech."""
    from voxprior.pipeline.steps import once_each, steps
    from voxprior.pipeline.survey import Survey
    from voxprior.speakers.identifier import MIN_SPEECH_SECONDS

    gallery, survey, heard = task.speakers, Survey(task.recording), []
    voiceprint = partial(gallery.recogniser.reader.whole, both=gallery.has_callers)
    task.feed(
        steps(task.recording),
        survey.add,
        lambda step: heard.append(once_each(voiceprint, step.estimates)),
    )
    channel = survey.only_channel()
    seconds, score = survey.timelines[channel].talking_seconds(), None
    threshold = gallery.threshold if options.threshold is None else options.threshold
    if seconds >= MIN_SPEECH_SECONDS:
        score = gallery.scores([reduce(add, (prints[channel] for prints in heard))]).item()
    return VerifyResult(
        **survey.facts(*gallery.recogniser.versions),
        decision="not_enough_speech"
        if score is None
        else "accepted"
        if score >= threshold
        else "rejected",
        score=score,
        threshold=threshold,
        speech_seconds=seconds,
    )
