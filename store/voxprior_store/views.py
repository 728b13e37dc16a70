"""Records as clients see them, in responses and in webhooks."""

from datetime import datetime
from typing import Generic, Self, TypeVar

from pydantic import BaseModel, Field

from voxprior import results
from voxprior_store import records
from voxprior_store.errors import Problem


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

    @classmethod
    def of(cls, speaker: records.Speaker) -> Self:
        return cls(**speaker.model_dump(), speech_seconds=speaker.speech_seconds)


class EnrolResult(Speaker, results.Result):
    """The speaker after the enrolment. `input` describes the first file."""


AnyResult = (
    results.EnhanceResult
    | results.IdentifyResult
    | results.VerifyResult
    | results.NoiseResult
    | results.ActivityResult
    | EnrolResult
)
RESULTS: dict[records.Kind, type[AnyResult]] = {
    "enhance": results.EnhanceResult,
    "identify": results.IdentifyResult,
    "verify": results.VerifyResult,
    "noise": results.NoiseResult,
    "activity": results.ActivityResult,
    "enrol": EnrolResult,
}


class Job(BaseModel):
    id: str
    kind: records.Kind
    status: records.Status
    progress: float = Field(ge=0, le=1)
    attempts: int
    reference: str | None
    filename: str | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    expires_at: datetime | None
    result: AnyResult | None
    error: Problem | None
    links: dict[str, str]

    @classmethod
    def of(cls, job: records.Job) -> Self:
        result = RESULTS[job.kind](**job.result) if job.result else None
        parts = {name.partition("/")[0] for name in job.outputs}
        parts |= {"rttm"} if hasattr(result, "segments") else set()
        path = f"/v1/jobs/{job.id}"
        links = {"self": path} | {part: f"{path}/{part}" for part in sorted(parts)}
        filename = job.audio[0].filename if job.audio else None
        return cls(**dict(job) | {"result": result, "links": links, "filename": filename})


Item = TypeVar("Item")


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next: str | None = Field(description="Pass as `after` for the next page; null on the last.")
