"""MCP over streamable HTTP. It keeps no session, so each request is its key's alone and any worker can answer it."""

from functools import cache
from typing import TYPE_CHECKING, Any

from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.types import Receive, Scope, Send

from zhiji.errors import ZhijiError
from zhiji.integrations.extras import prepare_mcp
from zhiji.server.auth import Me
from zhiji.server.limits import MAX_BODY_BYTES
from zhiji.user import User

if TYPE_CHECKING:
    from mcp.server import MCPServer

router = APIRouter(include_in_schema=False)


@router.post("/mcp")
async def serve_mcp(request: Request, me: Me) -> Response:
    request.state.person = me
    return _Answer(await run_in_threadpool(_server))


@cache
def _server() -> "MCPServer":
    """Built on first use: the library takes longer to import than the rest of the server."""
    try:
        prepare_mcp()
    except ZhijiError as error:
        raise HTTPException(404, str(error)) from None
    from zhiji.integrations.mcp import mcp_server

    return mcp_server(_caller)


def _caller(call: Any) -> User:
    person: User = call.request_context.request.state.person
    return person


class _Answer(Response):
    def __init__(self, server: "MCPServer") -> None:
        super().__init__()
        self._server = server

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        from mcp.server.transport_security import TransportSecuritySettings

        self._server.streamable_http_app(
            stateless_http=True,
            json_response=True,
            max_request_body_size=MAX_BODY_BYTES,
            # The guard has already checked Host and Origin, against the operator's own list.
            transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
        )
        manager = self._server.session_manager
        async with manager.run():
            await manager.handle_request(scope, receive, send)
