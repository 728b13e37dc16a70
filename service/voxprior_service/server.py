"""Runs the API under uvicorn."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import uvicorn
from fastapi import FastAPI
from redis import RedisError

from voxprior_service import handover
from voxprior_service.app import create_app
from voxprior_store.errors import Unavailable
from voxprior_store.logs import configure_logs
from voxprior_store.settings import Settings


def run_api(settings: Settings) -> None:
    def opened() -> FastAPI:
        app = create_app(settings, stopping=lambda: server.should_exit)
        with suppress(RedisError, Unavailable):  # requests try again, and say why they cannot
            app.state.store.open()
        return app

    config = configure(settings, opened, ws=handover.giver(settings.stream_socket))
    server: uvicorn.Server = uvicorn.Server(config)
    server.run()


def configure(settings: Settings, make: Callable[[], FastAPI], **more: Any) -> uvicorn.Config:
    settings.check_exposure()
    configure_logs()
    return uvicorn.Config(
        make(),
        settings.host,
        settings.port,
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=5,
        **more,
    )
