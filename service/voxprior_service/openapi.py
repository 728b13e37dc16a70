"""Prints the OpenAPI document: `make openapi` keeps it in `openapi/`."""

import json

from voxprior_service.app import create_app
from voxprior_store.settings import Settings


def document() -> str:
    app = create_app(Settings(redis_url="redis://unused"))
    return json.dumps(app.openapi(), indent=2, ensure_ascii=False) + "\n"


if __name__ == "__main__":
    print(document(), end="")
