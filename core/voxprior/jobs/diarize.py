"""Who spoke when, with nobody enrolled."""

from typing import TYPE_CHECKING, Self

from pydantic import Field, model_validator

from voxprior.options import MOST_TALKERS, Options
from voxprior.results import Result, Segment, Summary, Talker, segment_table, talker_table

if TYPE_CHECKING:
    from voxprior.pipeline.task import Task


class DiarizeOptions(Options):
    talkers: int | None = Field(
        None, ge=1, le=MOST_TALKERS, description="How many people talk, if that is known."
    )
    min_talkers: int | None = Field(None, ge=1, le=MOST_TALKERS, description="At least so many.")
    max_talkers: int | None = Field(None, ge=1, le=MOST_TALKERS, description="At most so many.")

    @property
    def bounds(self) -> tuple[int, int]:
        return (
            self.talkers or self.min_talkers or 1,
            self.talkers or self.max_talkers or MOST_TALKERS,
        )

    @model_validator(mode="after")
    def _counts_agree(self) -> Self:
        counts = list(filter(None, [self.min_talkers, self.talkers, self.max_talkers]))
        if counts != sorted(counts):
            raise ValueError("min_talkers, talkers and max_talkers must not fall, in that order")
        return self


class DiarizeResult(Result):
    talkers: list[Talker]
    segments: list[Segment] = Field(description="They overlap where people do.")
    speech_seconds: float

    def summary(self) -> Summary:
        total = f"Talkers: {len(self.talkers)}, in {self.speech_seconds:.1f} s of speech."
        return [total, talker_table(self.talkers), segment_table(self.segments)]


def run(task: Task, options: DiarizeOptions) -> DiarizeResult:
    """Say who speaks when. Nobody need be enrolled."""
    import numpy as np

    from voxprior.pipeline.diarization import Request
    from voxprior.pipeline.naming import Naming
    from voxprior.pipeline.steps import steps

    least, most = options.bounds
    naming = Naming(task.recording, task.gallery, Request(least, most, overlap=most > 1))
    task.feed(steps(task.recording), naming.add, posteriors=False)
    named = naming.finish()
    task.keep_talkers(named.cast, (named.cast.names, np.eye(len(named.cast))))
    return DiarizeResult(**named.timeline())
