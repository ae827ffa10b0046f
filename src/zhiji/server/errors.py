"""One shape for every error, which OpenAI clients also read, and Anthropic's on its own routes."""

import json
import logging
import traceback
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from zhiji import errors

log = logging.getLogger("zhiji")

MODEL_FAILED = "chat_model_failed"
MESSAGES_PATH = "/v1/messages"

_KINDS: dict[type, tuple[int, str]] = {
    errors.TooLargeError: (413, "too_large"),
    errors.InvalidInputError: (400, "invalid_input"),
    errors.NotFoundError: (404, "not_found"),
    errors.NotLearningError: (409, "not_learning"),
    errors.ChatModelError: (502, MODEL_FAILED),
    errors.ZhijiError: (503, "memory_unavailable"),
}
_ANTHROPIC_TYPES = {
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    504: "timeout_error",
}
_SHOWN_FAULTS = 5


def error_body(status: int, code: str, message: str, path: str = "") -> dict[str, Any]:
    """`path` is the request's."""
    if not path.startswith(MESSAGES_PATH):
        return {"success": False, "error": {"message": message, "type": code, "code": code}}
    other = "invalid_request_error" if status < HTTPStatus.INTERNAL_SERVER_ERROR else "api_error"
    return {"type": "error", "error": {"type": _ANTHROPIC_TYPES.get(status, other), "message": message}}


def error_response(
    status: int, code: str, message: str, headers: Mapping[str, str] | None = None, *, path: str = ""
) -> Response:
    return Response(json.dumps(error_body(status, code, message, path)), status, headers, "application/json")


def log_failure(what: str, error: BaseException) -> None:
    """Says what was raised and where, but not its message, which could quote the person."""
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    frames = traceback.extract_tb(error.__traceback__)[-1:]
    log.error("%s: %s%s", what, type(error).__name__, "".join(f" at {f.filename}:{f.lineno}" for f in frames))


async def _on_zhiji_error(request: Request, error: errors.ZhijiError) -> Response:
    status, code = next(_KINDS[kind] for kind in type(error).__mro__ if kind in _KINDS)
    return error_response(status, code, str(error), path=request.scope["path"])


async def _on_http_error(request: Request, error: HTTPException) -> Response:
    code = dict(_KINDS.values()).get(error.status_code) or HTTPStatus(error.status_code).name.lower()
    return error_response(error.status_code, code, error.detail, error.headers, path=request.scope["path"])


async def _on_invalid_request(request: Request, error: RequestValidationError) -> Response:
    faults = [f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:_SHOWN_FAULTS]]
    if isinstance(error.body, bytes):
        faults = ["Send the body as JSON, with the header `Content-Type: application/json`."]
    return error_response(422, "invalid_input", "; ".join(faults))


HANDLERS = {
    errors.ZhijiError: _on_zhiji_error,
    HTTPException: _on_http_error,
    RequestValidationError: _on_invalid_request,
}
