"""What every request passes through. Plain ASGI, so that it adds nothing to each chunk of a stream."""

import logging
import time

from fastapi import Response
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from zhiji.server.errors import error_response, log_failure
from zhiji.server.limits import MAX_BODY_BYTES
from zhiji.server.metrics import count_request
from zhiji.server.origins import Origins, is_desktop_app

log = logging.getLogger("zhiji.access")

_POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'"
)
_SAFETY_HEADERS = {
    "content-security-policy": _POLICY,
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cache-control": "no-store",
}
_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
_CLIENT_LEFT = 499


class Guard:
    """Refuses foreign hosts and pages, bounds the body, and logs each request without its content."""

    def __init__(self, app: ASGIApp, origins: Origins) -> None:
        self._app = app
        self._origins = origins

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        headers, began, status = Headers(scope=scope), time.perf_counter(), _CLIENT_LEFT
        refusal = self._refusal(headers, scope["path"])
        # Any page can pose as the origin "null", so it is never let through a browser's own checks.
        origin = None if refusal or headers.get("origin") == "null" else headers.get("origin")

        async def send_guarded(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                _add_headers(MutableHeaders(scope=message), origin)
            await send(message)

        app = refusal or (_preflight(headers) if origin and scope["method"] == "OPTIONS" else self._app)
        try:
            await app(scope, _bounded(scope, headers, receive), send_guarded)
        except ClientDisconnect:
            pass
        except Exception as error:  # noqa: BLE001 (uvicorn would log its message, which could quote the person)
            log_failure("A request failed", error)
            if status == _CLIENT_LEFT:
                message = f"The server failed with {type(error).__name__}."
                failure = error_response(500, "internal_error", message, path=scope["path"])
                await failure(scope, receive, send_guarded)
        _record(scope, status, time.perf_counter() - began)

    def _refusal(self, headers: Headers, path: str) -> Response | None:
        host, origin = headers.get("host", ""), headers.get("origin")
        if not self._origins.serves(host):
            message = "The server does not answer to this Host. Add the name to the `allowed_hosts` setting."
            return error_response(403, "foreign_host", message, path=path)
        if origin is None or self._origins.trusts(origin, host):
            return None
        if is_desktop_app(origin) and not path.startswith("/api/"):
            return None
        message = "Pages from another origin are refused. To trust one, add its host to the `allowed_hosts` setting."
        return error_response(403, "foreign_origin", message, path=path)


def _add_headers(headers: MutableHeaders, origin: str | None) -> None:
    headers.update(_SAFETY_HEADERS)
    if origin:
        headers.update({"access-control-allow-origin": origin, "access-control-expose-headers": "*"})


def _preflight(headers: Headers) -> Response:
    allowed = {
        "access-control-allow-methods": ", ".join(_METHODS),
        "access-control-allow-headers": headers.get("access-control-request-headers", ""),
    }
    return Response(status_code=204, headers=allowed)


def _bounded(scope: Scope, headers: Headers, receive: Receive) -> Receive:
    """A route that takes larger bodies sets `request.state.body_limit` before it reads one."""
    declared, received = int(headers.get("content-length", 0)), 0

    def check(size: int) -> None:
        if size > (limit := scope.get("state", {}).get("body_limit", MAX_BODY_BYTES)):
            raise HTTPException(413, f"The request's body is larger than the limit of {limit // 2**20} MiB.")

    async def receive_bounded() -> Message:
        nonlocal received
        check(declared)
        message = await receive()
        received += len(message.get("body", b""))
        check(received)
        return message

    return receive_bounded


def _record(scope: Scope, status: int, seconds: float) -> None:
    """By the route's pattern: a path or a query could hold a person's words."""
    route = getattr(scope.get("route"), "path", None) or "other"
    method = scope["method"] if scope["method"] in _METHODS else "other"
    count_request(method, route, status, seconds)
    log.info("%s %s %d %.0f ms", method, route, status, seconds * 1000)
