"""Routes to the responses and conversations that the upstream keeps. Each reaches only the asker's own."""

import json
from contextlib import suppress
from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Path, Request, Response
from fastapi.responses import JSONResponse
from starlette.concurrency import run_in_threadpool

from zhiji.errors import NotFoundError
from zhiji.server.auth import Authenticated, Caller
from zhiji.server.proxy.apis import RESPONSES
from zhiji.server.proxy.asker import Asker
from zhiji.server.proxy.forwarding import forward
from zhiji.server.proxy.replies import MISSHAPEN
from zhiji.server.proxy.request import Body, parse_object
from zhiji.server.proxy.routes import asker_of, read_body

# It goes into the upstream's URL, so it must not be able to lead anywhere else.
ItemId = Annotated[str, Path(pattern=r"^[\w-]+$")]

router = APIRouter(prefix="/v1")


@router.post("/responses/input_tokens", name="count_response_tokens")
@router.post("/responses/compact", name="compact_response")
async def without_a_turn(request: Request, caller: Authenticated) -> Response:
    """Relayed without a brief."""
    body = await read_body(request, RESPONSES.parse)
    asker = await asker_of(request, caller, RESPONSES, body)
    return await _claiming(request, asker, (await run_in_threadpool(request.app.state.chains.link, asker, body)).body)


@router.get("/responses/{name}", name="get_response")
@router.get("/responses/{name}/input_items", name="list_input_items")
@router.post("/responses/{name}/cancel", name="cancel_response")
async def stored_response(request: Request, caller: Authenticated, name: str) -> Response:
    _, is_hosted = await _owner(request, caller, name)
    if not is_hosted:
        raise NotFoundError("The upstream did not keep this response, so it can only be continued or deleted.")
    return await forward(request)


@router.delete("/responses/{name}", name="delete_response")
@router.delete("/conversations/{name}", name="delete_hosted_conversation")
async def delete(request: Request, caller: Authenticated, name: str) -> Response:
    asker, is_hosted = await _owner(request, caller, name)
    deleted = await forward(request) if is_hosted else JSONResponse({"id": name, "object": "response", "deleted": True})
    if deleted.status_code < HTTPStatus.MULTIPLE_CHOICES:
        await run_in_threadpool(request.app.state.chains.drop, asker, name)
    return deleted


@router.post("/conversations")
async def create_hosted_conversation(request: Request, caller: Authenticated) -> Response:
    asker = await asker_of(request, caller, RESPONSES, {})
    return await _claiming(request, asker, await _with_own_items(request, asker))


@router.post("/conversations/{name}", name="update_hosted_conversation")
@router.post("/conversations/{name}/items", name="add_conversation_items")
async def change_conversation(request: Request, caller: Authenticated, name: str) -> Response:
    asker, _ = await _owner(request, caller, name)
    return await _claiming(request, asker, await _with_own_items(request, asker))


@router.get("/conversations/{name}", name="get_hosted_conversation")
@router.get("/conversations/{name}/items", name="list_conversation_items")
async def read_conversation(request: Request, caller: Authenticated, name: str) -> Response:
    await _owner(request, caller, name)
    return await forward(request)


@router.get("/conversations/{name}/items/{item}", name="get_conversation_item")
@router.delete("/conversations/{name}/items/{item}", name="delete_conversation_item")
async def conversation_item(request: Request, caller: Authenticated, name: str, item: ItemId) -> Response:
    return await read_conversation(request, caller, name)


async def _owner(request: Request, caller: Caller, name: str) -> tuple[Asker, bool]:
    """And whether the upstream has it."""
    asker = await asker_of(request, caller, RESPONSES, {})
    record = await run_in_threadpool(request.app.state.chains.owned, asker, name)
    return asker, not record.is_unhosted or "/v1/conversations/" in request.scope["path"]


async def _with_own_items(request: Request, asker: Asker) -> Body:
    body = await read_body(request, lambda raw: parse_object(raw or b"{}"))
    own: Body = (await run_in_threadpool(request.app.state.chains.link, asker, body, "items")).body
    return own


async def _claiming(request: Request, asker: Asker, body: Body) -> Response:
    """What the upstream makes of the body is the asker's."""
    response, names = await forward(request, body), []
    with suppress(*MISSHAPEN):
        made = json.loads(bytes(response.body))
        names = [str(one["id"]) for one in (made, *made.get("data", ()), *made.get("output", ())) if "id" in one]
    if names and response.status_code < HTTPStatus.MULTIPLE_CHOICES:
        await run_in_threadpool(request.app.state.chains.claim, asker, names)
    return response
