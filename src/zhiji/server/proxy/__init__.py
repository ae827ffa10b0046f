"""The proxy, under /v1: chat completions, Responses and Messages over one memory path."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager

from fastapi import APIRouter, FastAPI

from zhiji.server.proxy import hosted, routes, stateless
from zhiji.server.proxy.briefer import Briefer
from zhiji.server.proxy.chains import Chains
from zhiji.server.proxy.upstream import Upstream

__all__ = ["lifespan", "router"]

router = APIRouter(tags=["proxy"])
for _part in (routes, hosted, stateless):
    router.include_router(_part.router)


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    app.state.briefer, app.state.chains = Briefer(app.state.z), Chains(app.state.z)
    async with aclosing(Upstream(app.state.z)) as app.state.upstream:
        yield
