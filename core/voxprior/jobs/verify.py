"""Whether a recording is of the person it is said to be."""

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from voxprior.options import Options
from voxprior.results import Result, Segment, Summary, number, words

if TYPE_CHECKING:
    from voxprior.pipeline.task import Task


class VerifyOptions(Options):
    threshold: float | None = Field(
        None,
        description="A log-likelihood ratio. The default aims at 1 % false accepts,"
        " however many people talk.",
    )


class VerifyResult(Result):
    decision: Literal["accepted", "rejected", "not_enough_speech"]
    speaker: str | None = Field(None, description="Who was claimed.")
    score: float | None = Field(description="Of the talker who matches best.")
    threshold: float
    speech_seconds: float
    segments: list[Segment] = Field([], description="Those of the talker who matched.")

    def summary(self) -> Summary:
        scores = f"score {number(self.score)}, threshold {number(self.threshold)}"
        return [f"{words(self.decision)}: {scores}."]


def run(task: Task, options: VerifyOptions) -> VerifyResult:
    """Check that a claimed speaker talks. A match is no defence against replay or cloning."""
    from voxprior.pipeline.naming import Naming
    from voxprior.pipeline.steps import steps
    from voxprior.speakers.limits import MIN_SPEECH_SECONDS

    naming = Naming(task.recording, task.speakers)
    task.feed(steps(task.recording), naming.add)
    naming.survey.only_channel()
    named = naming.finish(options.threshold, any_talker=True)
    scores = named.names.scores[named.names.seconds >= MIN_SPEECH_SECONDS]
    decided = "accepted" if any(named.speakers) else "rejected"
    return VerifyResult(
        **naming.survey.facts(),
        decision=decided if scores.size else "not_enough_speech",
        speaker=task.speakers.names[0],
        score=scores.max() if scores.size else None,
        threshold=named.threshold,
        speech_seconds=naming.survey.talking_seconds(),
        segments=[segment for segment in named.cast.segments(named.speakers) if segment.speaker],
    )
