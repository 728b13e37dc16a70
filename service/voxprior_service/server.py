"""Runs the API under uvicorn."""

import uvicorn

from voxprior_service.app import create_app
from voxprior_store.logs import configure_logs
from voxprior_store.settings import Settings


def run_api(settings: Settings) -> None:
    settings.check_exposure()
    configure_logs()
    app = create_app(settings, stopping=lambda: server.should_exit)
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
