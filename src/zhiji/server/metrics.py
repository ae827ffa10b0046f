"""`/health` and Prometheus `/metrics`. They need no key, so no label may come from a request's content."""

import os
from datetime import UTC, datetime

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from zhiji.errors import StoreError
from zhiji.server.auth import Z
from zhiji.server.errors import error_response

# Set before workers start, it names the folder in which they add up their counts.
SHARED_FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"

_REGISTRY = CollectorRegistry()
_REQUESTS = Counter("zhiji_requests", "HTTP requests.", ["method", "route", "status"], registry=_REGISTRY)
_SECONDS = Histogram("zhiji_request_seconds", "Time to a response's end.", ["route"], registry=_REGISTRY)
CHATS = Counter("zhiji_chats", "Proxied chat requests, by what memory did.", ["memory"], registry=_REGISTRY)
TURN_SECONDS = Histogram("zhiji_turn_seconds", "Time that memory took in a proxied turn.", registry=_REGISTRY)

router = APIRouter(tags=["operations"])


def count_request(method: str, route: str, status: int, seconds: float) -> None:
    _REQUESTS.labels(method, route, status).inc()
    _SECONDS.labels(route).observe(seconds)


@router.get("/health", response_model=dict[str, str])
def health(z: Z) -> Response | dict[str, str]:
    """200 while the store can be read and written."""
    try:
        z.due(at=datetime.fromtimestamp(0, UTC), delivering=False)
    except StoreError:
        return error_response(503, "memory_unavailable", "The store cannot be read. Run `zhiji doctor`.")
    if not z.is_writable():
        return error_response(
            503, "store_unwritable", "The store cannot be written: it is read-only, or its disk is full."
        )
    return {"status": "ok"}


@router.get("/metrics", response_class=Response)
def metrics() -> Response:
    """In Prometheus's text format, summed over the workers."""
    registry = _REGISTRY
    if SHARED_FOLDER_VARIABLE in os.environ:
        MultiProcessCollector(registry := CollectorRegistry())  # type: ignore[no-untyped-call]
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)
