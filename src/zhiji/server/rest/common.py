"""What the REST routes share."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Generic, Literal, TypeVar

import msgspec
from fastapi import APIRouter, Depends, Query
from fastapi.responses import StreamingResponse
from fastapi.sse import format_sse_event
from pydantic import AwareDatetime, BaseModel, ConfigDict

from zhiji.server.auth import authenticate

T = TypeVar("T")

MAX_PAGE = 10_000


class Body(BaseModel):
    """A misspelt field is refused: ignoring `preveiw` would erase what was only to be shown."""

    model_config = ConfigDict(extra="forbid")


class Timed(Body):
    at: AwareDatetime | None = None


class Success(BaseModel):
    success: Literal[True] = True


class Cause(BaseModel):
    message: str
    type: str
    code: str


class Failure(BaseModel):
    success: Literal[False]
    error: Cause


class Page(BaseModel, Generic[T]):
    items: list[T]
    total: int
    next_offset: int | None


@dataclass
class Window:
    offset: int
    limit: int

    def of(self, items: Sequence[T]) -> Page[T]:
        end = self.offset + self.limit
        following = end if end < len(items) else None
        return Page(items=list(items[self.offset : end]), total=len(items), next_offset=following)


async def _window(
    offset: Annotated[int, Query(ge=0)] = 0, limit: Annotated[int, Query(ge=1, le=MAX_PAGE)] = 1000
) -> Window:
    return Window(offset, limit)


Paging = Annotated[Window, Depends(_window)]


class EventStream(StreamingResponse):
    """FastAPI's own class is for routes that are generators, which start answering before they can refuse."""

    media_type = "text/event-stream"


def event(name: str, data: object) -> bytes:
    return format_sse_event(event=name, data_str=json.dumps(msgspec.to_builtins(data)))


def api_router(tag: str, prefix: str = "") -> APIRouter:
    """Its routes are under /api, and all want a key."""
    failures: dict[int | str, dict[str, Any]] = {
        "4XX": {"model": Failure, "description": "Refused; `error.message` names the cause."},
        "5XX": {"model": Failure, "description": "The store, the encoder or the chat model failed."},
    }
    return APIRouter(prefix=f"/api{prefix}", tags=[tag], dependencies=[Depends(authenticate)], responses=failures)
