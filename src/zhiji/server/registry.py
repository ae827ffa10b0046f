"""What the server is made of."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager

from fastapi import APIRouter, FastAPI

from zhiji.server import checkins, interests, labels, mcp, metrics, proxy, ratings, scheduler
from zhiji.server.rest import controls, conversation, history, importing, installation, memory, people

ROUTERS: list[APIRouter] = [
    proxy.router,
    conversation.router,
    memory.router,
    people.router,
    history.router,
    controls.router,
    checkins.router,
    interests.router,
    labels.router,
    importing.router,
    ratings.router,
    installation.router,
    mcp.router,
    metrics.router,
]

# Each worker enters these in order once `app.state.z` is open and warm, and leaves them before it closes.
LIFESPANS: list[Callable[[FastAPI], AbstractAsyncContextManager[None]]] = [
    proxy.lifespan,
    importing.lifespan,
    scheduler.lifespan,
]
