"""Serves the web page's files."""

import mimetypes
from functools import cache
from pathlib import Path

import opencc
from fastapi import FastAPI, Response
from starlette.exceptions import HTTPException
from starlette.staticfiles import StaticFiles
from starlette.types import Receive, Scope, Send

_TRADITIONAL_STRINGS = "/strings/zh_hant.js"


@cache
def in_traditional(simplified: str) -> str:
    """With Taiwan's own words, such as 設定 and 匯入. It is for the page's wording, never for a person's."""
    return str(_converter().convert(simplified))


@cache
def _converter() -> opencc.OpenCC:
    return opencc.OpenCC("s2twp")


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
        if scope["path"].endswith(_TRADITIONAL_STRINGS):
            strings = in_traditional((folder / "strings" / "zh.js").read_text(encoding="utf-8"))
            await Response(strings, media_type="text/javascript")(scope, receive, send)
        else:
            await files(scope, receive, send)

    app.router.default = page
