"""What the store refuses, and the problem that any error is reported as."""

import logging

from voxprior.errors import (
    InvalidInput,
    LimitExceeded,
    UnreadableAudio,
    VoxpriorError,
    is_disk_full,
)
from voxprior.schemas import Problem

log = logging.getLogger("voxprior.store")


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


def data_gone() -> NotFound:
    return NotFound("data_gone", "The data has expired or was deleted.")


def storage_failure(error: Exception) -> Unavailable:
    """The cause is logged, as it can name addresses that are no tenant's business."""
    log.warning("The file store failed: %s", error)
    if is_disk_full(error):
        detail = "The disk of the service's file store is full. Try again once it has room."
        return Unavailable("disk_full", detail)
    detail = "The file store cannot be reached, or refuses. The service's log says why."
    return Unavailable("storage_unavailable", detail)


def disk_full(error: BaseException | None) -> Problem | None:
    """The problem to report, if `error` is that of a scratch file with no room."""
    if not is_disk_full(error):
        return None
    detail = "The disk of the service's temporary folder is full. Try again once it has room."
    return Problem.new(503, "disk_full", detail)


def problem_of(error: VoxpriorError) -> Problem:
    status = next((status for kind, status in STATUSES if isinstance(error, kind)), 500)
    problem = Problem.new(status, error.code, error.detail)
    return problem.model_copy(update={"score": getattr(error, "score", None)})
