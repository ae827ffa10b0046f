"""Serves the web page's files."""

import mimetypes
from pathlib import Path

from fastapi import FastAPI
from starlette.exceptions import HTTPException
from starlette.staticfiles import StaticFiles
from starlette.types import Receive, Scope, Send


def serve_page(app: FastAPI, folder: Path) -> None:
    """As the router's last resort: a mount at / would turn the API's 405s into 404s, and hide routes added later."""
    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, and browsers then refuse a module.
    files = StaticFiles(directory=folder, html=True)

    async def page(scope: Scope, receive: Receive, send: Send) -> None:
        if (
            scope["type"] != "http"
            or scope["method"] not in ("GET", "HEAD")
            or scope["path"].startswith(("/api/", "/v1/"))
        ):
            raise HTTPException(404, "There is no such route. A chat client's base URL ends in /v1; see /openapi.json.")
        await files(scope, receive, send)

    app.router.default = page
