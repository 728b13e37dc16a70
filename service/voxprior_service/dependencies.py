"""What routes ask for."""

from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Protocol

from fastapi import APIRouter, Depends, Query, Request, Security
from fastapi.security import HTTPBearer

from voxprior.errors import InvalidInput
from voxprior_service.problems import documented
from voxprior_store import records
from voxprior_store.store import Store


async def _store(request: Request) -> Store:
    store: Store = request.app.state.store
    return store


async def _tenant(request: Request) -> str:
    return str(request.state.tenant)


StoreArg = Annotated[Store, Depends(_store)]
Tenant = Annotated[str, Depends(_tenant)]
Wait = Annotated[
    float, Query(ge=0, le=300, description="Seconds to hold the call until the job ends.")
]
After = Annotated[str | None, Query(max_length=200, description="The previous page's `next`.")]
Limit = Annotated[int, Query(ge=1, le=1000)]


def _job(id: str, store: StoreArg, tenant: Tenant) -> records.Job:
    return store.jobs.get(tenant, id)


JobArg = Annotated[records.Job, Depends(_job)]


async def _refuse_unknown_parameters(request: Request) -> None:
    """FastAPI would drop them without a word, and a misspelt filter would list everything."""
    for name in request.query_params:
        operation = request.app.openapi()["paths"][request.scope["route"].path]
        declared = operation[request.method.lower()].get("parameters", [])
        if not any(each["name"] == name and each["in"] == "query" for each in declared):
            hint = " Options go in the form." * (request.method == "POST")
            raise InvalidInput("invalid_option", f"{name}: no such query parameter.{hint}")


def v1_router(tag: str, *statuses: int) -> APIRouter:
    """The guard has checked the key by now; the scheme here only documents it."""
    return APIRouter(
        prefix="/v1",
        tags=[tag],
        dependencies=[
            Security(HTTPBearer(auto_error=False, scheme_name="key")),
            Depends(_refuse_unknown_parameters),
        ],
        responses=documented(*sorted({401, 403, 404, 422, 503, *statuses})),
    )


class HasId(Protocol):
    id: str


def page[Item: HasId](items: Iterator[Item], limit: int) -> tuple[list[Item], str | None]:
    found = list(islice(items, limit + 1))
    return found[:limit], found[limit - 1].id if len(found) > limit else None
