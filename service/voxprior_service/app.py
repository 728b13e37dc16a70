"""Puts the API together."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI

from voxprior_service import pages, problems
from voxprior_service.guard import Guard
from voxprior_service.routes import jobs, operations, outputs, speakers, submit
from voxprior_service.waiting import Waiter
from voxprior_store.settings import Settings
from voxprior_store.store import Store

DESCRIPTION = """Send a noisy recording; get back clean speech, who is speaking and when, and what
the noise is. Every submission is a job: add `?wait=SECONDS` to get its result in the same call."""


def create_app(settings: Settings, stopping: Callable[[], bool] = lambda: False) -> FastAPI:
    store = Store(settings)
    waiter = Waiter(store, stopping)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        store.queue.warm_up()
        listener = asyncio.create_task(waiter.listen())
        yield
        listener.cancel()

    app = FastAPI(
        title="voxprior",
        version=version("voxprior"),
        description=DESCRIPTION,
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        root_path=settings.prefix,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.store, app.state.waiter = store, waiter
    for resource in (submit, jobs, outputs, speakers, operations):
        app.include_router(resource.router)
    pages.install(app)
    problems.install(app)
    app.add_middleware(Guard, store=store)
    return app
