"""Passes on a request that takes no turn."""

from collections.abc import AsyncIterator, Mapping

import aiohttp
from fastapi import Request, Response
from fastapi.responses import StreamingResponse
from starlette.concurrency import run_in_threadpool

from zhiji.errors import ChatModelError
from zhiji.server.errors import error_response
from zhiji.server.proxy.apis import CHAT, Api
from zhiji.server.proxy.call import with_default_model
from zhiji.server.proxy.request import Body, encode
from zhiji.server.proxy.routes import no_model
from zhiji.server.proxy.translation.translator import complaint_in
from zhiji.server.proxy.upstream import NO_ROUTE, UNREACHABLE, passed_headers, unreachable, whole_response


async def forward(request: Request, body: bytes | Body = b"", api: Api = CHAT) -> Response:
    """To the same path of the upstream. A parsed body that names `zhiji` gets the default model.

    A JSON answer comes back whole, so that a route can read it. Audio and events come as they arrive.
    """
    path, query = request.scope["path"], request.url.query
    try:
        model = await run_in_threadpool(request.app.state.z.require_model)
    except ChatModelError as error:
        return no_model(request, error)
    headers = api.upstream_headers(request.headers, model.key) | _content_type(request.headers)
    if isinstance(body, dict):
        body = encode(with_default_model(body, model) if "model" in body else body)
    try:
        route = f"{path.partition('/v1/')[2]}?{query}"
        response = await request.app.state.upstream.send(model, request.method, route, body, headers)
        if response.ok and response.content_type != "application/json":
            streaming = StreamingResponse(_chunks(response), response.status)
            streaming.raw_headers += passed_headers(response)
            return streaming
        async with response:
            whole = await whole_response(response, model)
    except UNREACHABLE as error:
        return unreachable(error, path)
    if whole.status_code in NO_ROUTE:
        message = f"The upstream does not have this. It answered {whole.status_code}: {complaint_in(bytes(whole.body))}"
        return error_response(404, "not_found", message, path=path)
    return whole


def _content_type(headers: Mapping[str, str]) -> dict[str, str]:
    """An upload's holds its boundary."""
    kind = headers.get("content-type", "")
    return {"Content-Type": kind} if kind.startswith("multipart/") else {}


async def _chunks(response: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
    async with response:
        async for chunk in response.content.iter_any():
            yield chunk
