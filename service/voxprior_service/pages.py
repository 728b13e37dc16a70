"""The web page and the API's documentation, with nothing loaded from other hosts."""

from importlib.metadata import distribution
from pathlib import Path

from fastapi import FastAPI, Response
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles

WEB = Path(__file__).parent / "web"
POLICY = "default-src 'self'; img-src 'self' blob:; media-src 'self' blob:; base-uri 'none'"


def install(app: FastAPI) -> None:
    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        html = (WEB / "index.html").read_text().replace('="/', f'="{app.root_path}/')
        return HTMLResponse(html, headers={"Content-Security-Policy": POLICY})

    @app.get("/docs", include_in_schema=False)
    async def documentation() -> Response:
        return HTMLResponse((WEB / "docs.html").read_text())

    swagger = str(distribution("swagger-ui-py").locate_file("swagger_ui/static"))
    app.mount("/web", StaticFiles(directory=WEB))
    app.mount("/swagger", StaticFiles(directory=swagger))
