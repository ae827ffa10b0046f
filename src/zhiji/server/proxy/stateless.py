"""Routes that clients call beside a chat: models, embeddings, audio and token counts. Memory has no part in them."""

from typing import Any

import msgspec
from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import JSONResponse
from starlette.concurrency import run_in_threadpool

from zhiji.errors import NotFoundError
from zhiji.server.auth import authenticate
from zhiji.server.proxy.apis import CHAT, MESSAGES
from zhiji.server.proxy.call import PLACEHOLDER
from zhiji.server.proxy.forwarding import forward
from zhiji.server.proxy.routes import read_body, read_raw
from zhiji.server.proxy.upstream import UNREACHABLE, unreachable, whole_response

router = APIRouter(prefix="/v1", dependencies=[Depends(authenticate)])


class _Listing(msgspec.Struct):
    data: list[dict[str, Any]]


@router.get("/models")
async def list_models(request: Request) -> Response:
    """`zhiji`, which stands for the default model, and then the upstream's own list."""
    listed = await _models(request)
    return listed if isinstance(listed, Response) else JSONResponse({"object": "list", "data": listed})


@router.get("/models/{name:path}")
async def get_listed_model(request: Request, name: str) -> Response:
    """One entry of that list, which many hosts have no route for."""
    listed = await _models(request)
    if isinstance(listed, Response):
        return listed
    if found := next((entry for entry in listed if entry.get("id") == name), None):
        return JSONResponse(found)
    raise NotFoundError(f"The upstream lists no model {name!r:.100}.")


@router.post("/embeddings", name="embeddings")
@router.post("/audio/speech", name="speech")
@router.post("/audio/transcriptions", name="transcriptions")
@router.post("/audio/translations", name="translations")
async def as_it_is(request: Request) -> Response:
    """Relayed unread."""
    return await forward(request, await read_raw(request))


@router.post("/messages/count_tokens")
async def count_message_tokens(request: Request) -> Response:
    """The upstream's count, which is short by the brief."""
    return await forward(request, await read_body(request, MESSAGES.parse), MESSAGES)


async def _models(request: Request) -> list[dict[str, Any]] | Response:
    """Or the error to answer with."""
    model = await run_in_threadpool(request.app.state.z.chat_model)
    if model is None:
        return _listing([PLACEHOLDER], [])
    defaults = [PLACEHOLDER, model.name] if model.name else []
    api = MESSAGES if "anthropic-version" in request.headers else CHAT
    try:
        headers = api.upstream_headers(request.headers, model.key)
        async with await request.app.state.upstream.send(model, "GET", "models", headers=headers) as response:
            whole = await whole_response(response, model)
    except UNREACHABLE as error:
        return unreachable(error)
    try:
        return _listing(defaults, msgspec.json.decode(whole.body, type=_Listing).data)
    except msgspec.DecodeError:
        # Some hosts have no list, which must not stop a client from using the default model.
        return _listing(defaults, []) if defaults and whole.status_code in (200, 404, 405) else whole


def _listing(names: list[str], listed: list[dict[str, Any]]) -> list[dict[str, Any]]:
    known = [entry.get("id") for entry in listed]
    added = [{"id": name, "object": "model", "created": 0, "owned_by": "zhiji"} for name in names if name not in known]
    return [*added, *listed]
