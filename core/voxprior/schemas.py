"""What the service sends, for it and for its clients."""

from datetime import datetime
from http import HTTPStatus
from typing import TYPE_CHECKING, Any, Literal, Self, Union

from pydantic import BaseModel, Field, ValidationInfo, field_validator

from voxprior.jobs.kinds import KINDS
from voxprior.results import Result, Summary

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]


class Problem(BaseModel):
    """RFC 9457. A failed job keeps one, so that the worker and the API report errors alike."""

    type: str = "about:blank"
    title: str
    status: int
    code: str = Field(description="Stable, for programs.")
    detail: str = Field(description="The cause and the cure, for people.")
    job: str | None = Field(None, description="The id of the job that failed.")
    score: float | None = Field(None, description="With `voice_not_found`, the best match's.")

    @classmethod
    def new(cls, status: int, code: str, detail: str) -> Self:
        return cls(title=HTTPStatus(status).phrase, status=status, code=code, detail=detail)


CANCELLED = Problem.new(409, "job_cancelled", "The job was cancelled.")


class Enrolment(BaseModel):
    id: str
    filename: str | None
    seconds: float
    speech_seconds: float
    created_at: datetime


class Speaker(BaseModel):
    id: str
    name: str | None
    created_at: datetime
    speech_seconds: float
    enrolments: list[Enrolment]

    def columns(self) -> dict[str, object]:
        fields = self.model_dump(mode="json", include=set(Speaker.model_fields))
        return fields | {"enrolments": len(self.enrolments)}

    def row(self) -> dict[str, object]:
        return {
            "Speaker": self.id,
            "Name": self.name or "",
            "Speech, s": f"{self.speech_seconds:.1f}",
            "Enrolments": len(self.enrolments),
        }


class EnrolResult(Speaker, Result):
    """The speaker after the enrolment. `input` describes the first file."""

    def summary(self) -> Summary:
        return [[self.row()]]


class RecordingResult(Result):
    """A file that is kept for other jobs to work on."""

    format: str = Field(description="The usual ending for its container.")
    tracks: int = Field(description="How many sound tracks it has.")
    video: bool


RESULTS = {name: kind.result for name, kind in KINDS.items()}
# These change what is stored, so each has a route and a handler of its own.
RESULTS |= {"enrol": EnrolResult, "recording": RecordingResult}
if TYPE_CHECKING:
    AnyResult = Any
    KindName = str
else:
    AnyResult, KindName = Union[*RESULTS.values()], Literal[*RESULTS]


class Job(BaseModel):
    id: str
    kind: str = Field(description=f"In this release: {', '.join(RESULTS)}.")
    status: Status
    progress: float = Field(ge=0, le=1)
    attempts: int
    reference: str | None
    filename: str | None
    source: str | None = Field(None, description="The recording or job that its audio came from.")
    talker: str | None = Field(None, description="Whom it enrols from that job.")
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    expires_at: datetime | None
    result: AnyResult | None
    error: Problem | None
    links: dict[str, str]

    @field_validator("result", mode="before")
    @classmethod
    def _as_its_kind(cls, result: Any, info: ValidationInfo) -> Result | None:
        known = RESULTS.get(info.data.get("kind", ""))
        return known.model_validate(result) if known and result else None


class Page[Item](BaseModel):
    items: list[Item]
    next: str | None = Field(description="Pass as `after` for the next page; null on the last.")
