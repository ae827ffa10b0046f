"""Puts the server together."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from anyio import to_thread
from fastapi import FastAPI

from zhiji.client import Zhiji
from zhiji.server import mcp, metrics, proxy, rest, scheduler
from zhiji.server.errors import HANDLERS
from zhiji.server.guard import Guard
from zhiji.server.origins import Origins
from zhiji.server.page import serve_page
from zhiji.server.pending import Pending

# A turn can wait seconds on a hidden model call, and a REST chat holds a thread while it streams.
_THREADS = 256


def create_app(z: Zhiji, *, host: str = "127.0.0.1", workers: int = 1) -> FastAPI:
    """The ASGI app over an open store, which it closes when it stops. `host` is the address that it is served on."""
    app = FastAPI(
        title="Zhiji",
        version=version("zhiji"),
        lifespan=_lifespan,
        exception_handlers=dict(HANDLERS),  # type: ignore[arg-type]
        generate_unique_id_function=lambda route: route.name,
        # FastAPI's viewers load scripts from other hosts, and its telemetry records what requests hold.
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.z = z
    app.state.pending = Pending(is_shared=workers > 1 or not z.is_local)
    app.add_middleware(Guard, Origins(host, z.settings.allowed_hosts))
    for router in (proxy.router, *rest.ROUTERS, mcp.router, metrics.router):
        app.include_router(router)
    serve_page(app, Path(__file__).with_name("static"))
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    to_thread.current_default_thread_limiter().total_tokens = _THREADS
    async with AsyncExitStack() as stack:
        stack.enter_context(app.state.z)
        stack.push_async_callback(app.state.pending.settled)
        for lifespan in (proxy.lifespan, rest.uploads.lifespan, scheduler.lifespan):
            await stack.enter_async_context(lifespan(app))
        yield
