"""Enrolled speakers."""

import json
from typing import Annotated, Any

from fastapi import Query, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field, ValidationError
from starlette.concurrency import run_in_threadpool

from voxprior import schemas
from voxprior.errors import LimitExceeded
from voxprior.options import SpeakerId
from voxprior_service.dependencies import After, Limit, StoreArg, Tenant, page, v1_router
from voxprior_service.downloads import attachment, binary
from voxprior_service.problems import documented
from voxprior_store import archives, views

router = v1_router("speakers")
ZIP = "application/zip"
BYTES = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
ZIP_BODY: dict[str, Any] = {"requestBody": {"required": True, "content": BYTES}}
Search = Annotated[str, Query(max_length=200, description="Words to find in ids and names.")]


class Renaming(BaseModel, extra="forbid"):
    name: str | None = Field(max_length=1000)


RENAMING = {"schema": Renaming.model_json_schema()}
RENAMING_BODY = {"requestBody": {"required": True, "content": {"application/json": RENAMING}}}
RENAMING_BYTES = 20_000


@router.get("/speakers")
def list_speakers(
    store: StoreArg, tenant: Tenant, q: Search = "", after: After = None, limit: Limit = 100
) -> schemas.Page[schemas.Speaker]:
    """In order of id."""
    found, next = page(store.speakers.in_order(tenant, after, q), limit)
    return schemas.Page[schemas.Speaker](items=list(map(views.speaker, found)), next=next)


@router.get("/speakers/{id}")
def read_speaker(id: SpeakerId, store: StoreArg, tenant: Tenant) -> schemas.Speaker:
    return views.speaker(store.speakers.get(tenant, id))


@router.patch("/speakers/{id}", responses=documented(400, 408, 413), openapi_extra=RENAMING_BODY)
async def rename_speaker(
    id: SpeakerId, request: Request, store: StoreArg, tenant: Tenant
) -> schemas.Speaker:
    """Set the name, as JSON or as a form. The id stays."""
    if "json" in request.headers.get("content-type", ""):
        fields = await _body(request, RENAMING_BYTES)
    else:
        fields = json.dumps(dict(await request.form(max_files=0))).encode()
    try:
        name = Renaming.model_validate_json(fields).name or None
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None
    return views.speaker(await run_in_threadpool(store.speakers.rename, tenant, id, name))


@router.delete("/speakers/{id}", status_code=204)
def delete_speaker(id: SpeakerId, store: StoreArg, tenant: Tenant) -> None:
    """Erase their models, speech and name, in earlier results too. Pending enrolments end."""
    store.speakers.delete(tenant, id)
    store.blobs.sweep()


@router.delete("/speakers/{id}/enrolments/{enrolment}", status_code=204, responses=documented(409))
def delete_enrolment(id: SpeakerId, enrolment: str, store: StoreArg, tenant: Tenant) -> None:
    """Drop one wrong sample."""
    store.speakers.drop_enrolment(tenant, id, enrolment)
    store.blobs.sweep()


@router.get("/speakers/{id}/archive", response_class=Response, responses=binary(ZIP))
def export_speaker(id: SpeakerId, store: StoreArg, tenant: Tenant) -> Response:
    """A ZIP of the speaker's record and speech. Guard it as you would a fingerprint."""
    return Response(
        archives.export(store, tenant, id), headers=attachment(f"{id}.zip"), media_type=ZIP
    )


@router.put("/speakers/{id}/archive", responses=documented(408, 409, 413), openapi_extra=ZIP_BODY)
async def import_speaker(
    id: SpeakerId, request: Request, store: StoreArg, tenant: Tenant, replace: bool = False
) -> schemas.Speaker:
    """The body is an exported archive. The models are derived again from its speech."""
    body = await _body(request, archives.MAX_BYTES)
    return views.speaker(
        await run_in_threadpool(archives.restore, store, tenant, id, body, replace)
    )


async def _body(request: Request, most: int) -> bytes:
    body = bytearray()
    async for part in request.stream():
        body += part
        if len(body) > most:
            raise LimitExceeded("upload_too_large", f"This request's body is at most {most} bytes.")
    return bytes(body)
