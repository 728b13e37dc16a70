"""Commands that run the service."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from voxprior.options import parse
from voxprior_cli.common import given

if TYPE_CHECKING:
    from voxprior_store.settings import Settings

app = typer.Typer()
Host = Annotated[str | None, typer.Option(help="Default: 127.0.0.1. Any other needs API keys.")]
Port = Annotated[int | None, typer.Option(help="Default: 8000.")]
Workers = Annotated[int | None, typer.Option(help="Jobs at a time. Default: the cores, up to 4.")]


@app.command()
def serve(
    host: Host = None,
    port: Port = None,
    data_dir: Annotated[
        Path | None, typer.Option(help="Default: your user data directory.")
    ] = None,
    workers: Workers = None,
) -> None:
    """Run the API, the workers, the live streams and a private Redis, until Ctrl-C."""
    from voxprior_cli.serve import serve

    serve(_settings(host=host, port=port, data_dir=data_dir, workers=workers))


@app.command()
def api(host: Host = None, port: Port = None) -> None:
    """Run only the API, on VOXPRIOR_REDIS_URL."""
    from voxprior_service.server import run_api

    run_api(_settings(host=host, port=port))


@app.command()
def worker(workers: Workers = None) -> None:
    """Run only workers, on VOXPRIOR_REDIS_URL."""
    from voxprior_worker.app import run_worker

    run_worker(_settings(workers=workers))


@app.command()
def streams(host: Host = None, port: Port = None) -> None:
    """Run only the live WebSocket: on the API's port with VOXPRIOR_STREAM_SOCKET, or on its own."""
    from voxprior_streams.server import run_streams

    run_streams(_settings(host=host, port=port))


def _settings(**options: Any) -> Settings:
    from voxprior_store.settings import Settings

    return parse(Settings, given(**options))
