"""Who is talking, and when."""

from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field, model_validator

from voxprior.options import Options
from voxprior.results import (
    Candidate,
    Result,
    Segment,
    SpeakerTime,
    Summary,
    Talker,
    segment_table,
    words,
)

if TYPE_CHECKING:
    from voxprior.pipeline.task import Task

Method = Literal["voiceprint", "joint", "mfcc"]
TOP = 5


class IdentifyOptions(Options):
    method: Method = Field(
        "voiceprint", description="`joint` and `mfcc` are paper M's, and cannot tell a stranger."
    )
    threshold: float | None = Field(
        None,
        description="The log-likelihood ratio that a name needs, for `voiceprint`. "
        "The default rises with the number of candidates.",
    )
    top: int = Field(TOP, ge=1, le=1000, description="How many candidates to list.")

    @model_validator(mode="after")
    def _threshold_needs_voiceprint(self) -> Self:
        if self.method != "voiceprint" and self.threshold is not None:
            raise ValueError("threshold applies only to method=voiceprint")
        return self


class IdentifyResult(Result):
    method: Method
    decision: Literal["identified", "unknown", "not_enough_speech"]
    speaker: str | None = Field(description="When several people talk, the one heard longest.")
    candidates: list[Candidate] = Field(description="Best first.")
    threshold: float | None
    speech_seconds: float
    segments: list[Segment]
    speakers: list[SpeakerTime]
    talkers: list[Talker] = Field([])

    def summary(self) -> Summary:
        return [
            f"Identified: {self.speaker}" if self.speaker else words(self.decision),
            [
                {
                    "Candidate": c.speaker,
                    "Score": f"{c.score:.1f}",
                    "Probability": f"{c.probability:.1%}",
                }
                for c in self.candidates
            ],
            segment_table(self.segments),
        ]


def run(task: Task, options: IdentifyOptions) -> IdentifyResult:
    """Say which enrolled speakers talk, and when."""
    from voxprior.pipeline.methods import enhancer
    from voxprior.pipeline.naming import Naming, PaperNaming
    from voxprior.pipeline.steps import steps

    stream = steps(task.recording, enhancer(options.method, task))
    if options.method == "voiceprint":
        naming = Naming(task.recording, task.speakers)
        task.feed(stream, naming.add, posteriors=False)
        named = naming.finish(options.threshold)
        task.keep_talkers(named.cast, named.states())
    else:
        paper = PaperNaming(task.recording, task.speakers, options.method)
        task.feed(map(paper.add, stream))
        task.keep_talkers((named := paper.finish()).cast)
    return IdentifyResult(**named.identification(options.method, options.top))
