"""Runs the API under uvicorn."""

from contextlib import suppress

import uvicorn
from redis import RedisError

from voxprior_service.app import create_app
from voxprior_store.errors import Unavailable
from voxprior_store.logs import configure_logs
from voxprior_store.settings import Settings


def run_api(settings: Settings) -> None:
    settings.check_exposure()
    configure_logs()
    app = create_app(settings, stopping=lambda: server.should_exit)
    with suppress(RedisError, Unavailable):  # requests try again, and say why they cannot
        app.state.store.open()
    server: uvicorn.Server = uvicorn.Server(
        uvicorn.Config(
            app,
            settings.host,
            settings.port,
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=5,
        )
    )
    server.run()
