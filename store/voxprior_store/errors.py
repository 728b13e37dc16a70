"""What the store refuses, and the problem that any error is reported as."""

from http import HTTPStatus

from pydantic import BaseModel, Field

from voxprior.errors import InvalidInput, LimitExceeded, UnreadableAudio, VoxpriorError


class NotFound(VoxpriorError):
    pass


class Conflict(VoxpriorError):
    pass


class Busy(VoxpriorError):
    """Worth trying again shortly."""


class Unavailable(VoxpriorError):
    """Worth trying again when the service has recovered."""


STATUSES = [
    (LimitExceeded, 413),
    (UnreadableAudio, 415),
    (InvalidInput, 422),
    (NotFound, 404),
    (Conflict, 409),
    (Busy, 429),
    (Unavailable, 503),
]


class Problem(BaseModel):
    """RFC 9457. A failed job keeps one, so that the worker and the API report errors alike."""

    type: str = "about:blank"
    title: str
    status: int
    code: str = Field(description="Stable, for programs.")
    detail: str = Field(description="The cause and the cure, for people.")
    job: str | None = Field(None, description="The id of the job that failed.")

    @classmethod
    def new(cls, status: int, code: str, detail: str) -> "Problem":
        return cls(title=HTTPStatus(status).phrase, status=status, code=code, detail=detail)

    @classmethod
    def of(cls, error: VoxpriorError) -> "Problem":
        status = next((status for kind, status in STATUSES if isinstance(error, kind)), 500)
        return cls.new(status, error.code, error.detail)


CANCELLED = Problem.new(409, "job_cancelled", "The job was cancelled.")
