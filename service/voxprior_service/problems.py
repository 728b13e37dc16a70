"""Every error becomes an RFC 9457 problem, here and nowhere else."""

from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from redis import OutOfMemoryError, RedisError
from starlette.exceptions import HTTPException

from voxprior.errors import VoxpriorError
from voxprior.options import explain
from voxprior.schemas import Problem
from voxprior_store.errors import disk_full, problem_of

MEDIA_TYPE = "application/problem+json"
RETRY_SECONDS = 5
MEANINGS = {
    400: "The request is malformed.",
    401: "The API key is missing or wrong.",
    403: "The request came from a foreign host or origin.",
    404: "There is no such job, output or speaker.",
    408: "The upload stalled.",
    409: "The request conflicts with what is stored.",
    413: "The input is past a limit.",
    415: "The file cannot be read as audio.",
    416: "The range lies outside the file.",
    422: "An option or the audio cannot be used.",
    429: "The queue is full. See Retry-After.",
    500: "The job crashed, or the service is set up wrongly.",
    503: "Redis or the file store is down, or storage is full. See Retry-After.",
}


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {status: {"description": MEANINGS[status], "content": content} for status in statuses}


def respond(problem: Problem, headers: dict[str, str] | None = None) -> Response:
    headers = dict(headers or {})
    if problem.status in (429, 503):
        headers["Retry-After"] = str(RETRY_SECONDS)
    if problem.status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    return Response(problem.model_dump_json(exclude_none=True), problem.status, headers, MEDIA_TYPE)


def describe(error: Exception) -> Problem:
    if full := disk_full(error) or disk_full(error.__cause__):  # FastAPI makes it a bad request
        return full
    match error:
        case VoxpriorError():
            return problem_of(error)
        case HTTPException(detail=Problem() as problem):
            return problem
        case HTTPException(status_code=status):
            code = {404: "not_found", 405: "method_not_allowed"}.get(status, "bad_request")
            return Problem.new(status, code, error.detail)
        case RequestValidationError():
            return Problem.new(422, "invalid_option", explain(error.errors()))
        case OutOfMemoryError():
            return Problem.new(503, "storage_full", "Redis is out of memory. Try again later.")
        case RedisError():
            detail = f"Redis is not answering ({type(error).__name__}). Try again shortly."
            return Problem.new(503, "redis_unavailable", detail)
    return Problem.new(500, "internal_error", "The service failed. Its log says why.")


def install(app: FastAPI) -> None:
    async def handle(request: Request, error: Exception) -> Response:
        problem, headers = describe(error), getattr(error, "headers", None)
        path = getattr(request.scope.get("route"), "path", None)
        if problem.status == 405 and (methods := app.openapi()["paths"].get(path)):
            headers = {"Allow": ", ".join(methods).upper()}  # the router knows only its first match
        return respond(problem, headers)

    for kind in (VoxpriorError, HTTPException, RequestValidationError, RedisError, Exception):
        app.add_exception_handler(kind, handle)
