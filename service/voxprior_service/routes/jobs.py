"""Reading, listing, cancelling and deleting jobs."""

from fastapi import Request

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
    after: After = None,
    limit: Limit = 50,
) -> schemas.Page[schemas.Job]:
    """Newest first."""
    jobs = store.jobs.newest_first(tenant, after)
    found, next = page(
        (j for j in jobs if status in (None, j.status) and kind in (None, j.kind)), limit
    )
    return schemas.Page[schemas.Job](items=list(map(views.job, found)), next=next)


@router.get("/jobs/{id}")
async def read_job(job: JobArg, request: Request, wait: Wait = 0) -> schemas.Job:
    """The answer is 200 whatever the job's status."""
    return views.job(await request.app.state.waiter.wait(job, wait))


@router.post("/jobs/{id}/cancel")
def cancel_job(id: str, store: StoreArg, tenant: Tenant) -> schemas.Job:
    """A job that has finished stays as it is."""
    return views.job(store.jobs.cancel(tenant, id))


@router.delete("/jobs/{id}", status_code=204)
def delete_job(id: str, store: StoreArg, tenant: Tenant) -> None:
    """Cancel the job if need be, and erase it with its audio."""
    store.jobs.delete(tenant, id)
