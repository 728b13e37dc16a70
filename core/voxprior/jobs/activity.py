"""When anybody is talking."""

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from voxprior.options import Options, Segmenting
from voxprior.results import Result, Segment, Summary, segment_table

if TYPE_CHECKING:
    from voxprior.pipeline.task import Task

Method = Literal["learned", "joint"]


class ActivityOptions(Segmenting, Options):
    method: Method = Field("learned", description="The network, or paper M's chain after it.")


class ActivityResult(Result):
    method: Method
    segments: list[Segment]
    speech_seconds: float

    def summary(self) -> Summary:
        total = f"{self.speech_seconds:.1f} s of speech in {self.input.seconds:.1f} s."
        return [total, segment_table(self.segments)]


def run(task: Task, options: ActivityOptions) -> ActivityResult:
    """Find where anybody talks."""
    from voxprior.pipeline.methods import enhancer
    from voxprior.pipeline.steps import steps
    from voxprior.pipeline.survey import Survey

    survey = Survey(task.recording)
    task.feed(steps(task.recording, enhancer(options.method, task)), survey.add)
    segments = survey.segments(options)
    return ActivityResult(
        **survey.facts(),
        method=options.method,
        segments=segments,
        speech_seconds=round(sum(segment.end - segment.start for segment in segments), 3),
    )
