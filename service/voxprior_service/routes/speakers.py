"""Enrolled speakers."""

from typing import Any

from fastapi import Request, Response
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


@router.get("/speakers")
def list_speakers(
    store: StoreArg, tenant: Tenant, after: After = None, limit: Limit = 100
) -> schemas.Page[schemas.Speaker]:
    """In order of id."""
    found, next = page(store.speakers.in_order(tenant, after), limit)
    return schemas.Page[schemas.Speaker](items=list(map(views.speaker, found)), next=next)


@router.get("/speakers/{id}")
def read_speaker(id: SpeakerId, store: StoreArg, tenant: Tenant) -> schemas.Speaker:
    return views.speaker(store.speakers.get(tenant, id))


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
    body = bytearray()
    async for part in request.stream():
        body += part
        if len(body) > archives.MAX_BYTES:
            raise LimitExceeded(
                "upload_too_large", f"An archive is at most {archives.MAX_BYTES} bytes."
            )
    speaker = await run_in_threadpool(archives.restore, store, tenant, id, bytes(body), replace)
    return views.speaker(speaker)
