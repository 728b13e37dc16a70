"""Reading, listing, cancelling and deleting jobs."""

from typing import Annotated

from fastapi import Query, Request

from voxprior import schemas
from voxprior_service.dependencies import (
    After,
    JobArg,
    Limit,
    StoreArg,
    Tenant,
    Wait,
    page,
    v1_router,
)
from voxprior_store import views

router = v1_router("jobs")


@router.get("/jobs")
def list_jobs(
    store: StoreArg,
    tenant: Tenant,
    status: schemas.Status | None = None,
    kind: schemas.KindName | None = None,
    reference: Annotated[str | None, Query(max_length=1000)] = None,
    source: Annotated[str | None, Query(max_length=100, description="A recording's id.")] = None,
    after: After = None,
    limit: Limit = 50,
) -> schemas.Page[schemas.Job]:
    """Newest first."""
    jobs = store.jobs.newest_first(tenant, status, kind, after, reference, source)
    found, next = page(jobs, limit)
    items = [views.job(job, store.settings.prefix) for job in found]
    return schemas.Page[schemas.Job](items=items, next=next)


@router.get("/jobs/{id}")
async def read_job(job: JobArg, request: Request, store: StoreArg, wait: Wait = 0) -> schemas.Job:
    """The answer is 200 whatever the job's status."""
    return views.job(await request.app.state.waiter.wait(job, wait), store.settings.prefix)


@router.post("/jobs/{id}/cancel")
def cancel_job(id: str, store: StoreArg, tenant: Tenant) -> schemas.Job:
    """A job that has finished stays as it is."""
    job = store.jobs.cancel(tenant, id)
    store.blobs.sweep()
    return views.job(job, store.settings.prefix)


@router.delete("/jobs/{id}", status_code=204)
def delete_job(id: str, store: StoreArg, tenant: Tenant) -> None:
    """Cancel the job if need be, and erase it with its audio."""
    store.jobs.delete(tenant, id)
    store.blobs.sweep()
