"""What the store refuses, and the problem that any error is reported as."""

from voxprior.errors import (
    InvalidInput,
    LimitExceeded,
    UnreadableAudio,
    VoxpriorError,
    is_disk_full,
)
from voxprior.schemas import Problem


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


def disk_full(error: BaseException | None) -> Problem | None:
    """The problem to report, if `error` is that of a scratch file with no room."""
    if not is_disk_full(error):
        return None
    detail = "The disk of the service's temporary folder is full. Try again once it has room."
    return Problem.new(503, "disk_full", detail)


def problem_of(error: VoxpriorError) -> Problem:
    status = next((status for kind, status in STATUSES if isinstance(error, kind)), 500)
    return Problem.new(status, error.code, error.detail)
