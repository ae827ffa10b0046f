"""`/v1/chat/completions` and `/v1/models`."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from typing import Any

import msgspec
from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.responses import JSONResponse
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers

from zhiji.client import Zhiji
from zhiji.errors import ChatModelError
from zhiji.server.auth import Authenticated, Z, authenticate, named_by_application
from zhiji.server.errors import error_response
from zhiji.server.limits import MAX_PROXY_BODY_BYTES
from zhiji.server.metrics import CHATS
from zhiji.server.proxy.briefer import brief_request, lifeline_without_model
from zhiji.server.proxy.relay import Outgoing, Relay, encode, fixed_response, whole_response
from zhiji.server.proxy.request import claimed_user, parse_body
from zhiji.server.proxy.upstream import UNREACHABLE, Upstream, unreachable

# The name under which clients ask for the server's default model.
PLACEHOLDER = "zhiji"
# A body up to this size is parsed sooner than a thread could be handed it.
_INLINE_BYTES = 2**19

router = APIRouter(prefix="/v1", tags=["proxy"])


class _Listing(msgspec.Struct):
    data: list[dict[str, Any]]


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    async with aclosing(Upstream(app.state.z.resources)) as app.state.upstream:
        yield


@router.post("/chat/completions")
async def chat_completions(request: Request, caller: Authenticated) -> Response:
    """OpenAI's chat completions, with the brief put into the last user message."""
    state = request.app.state
    request.state.body_limit = MAX_PROXY_BODY_BYTES
    raw = await request.body()
    body = parse_body(raw) if len(raw) < _INLINE_BYTES else await run_in_threadpool(parse_body, raw)
    user_id = caller.user_id or named_by_application(claimed_user(body))
    if user_id:
        await state.pending.settled(user_id)
    try:
        outgoing = await run_in_threadpool(_prepare, state.z, user_id, body, request.headers)
    except ChatModelError as error:
        if lifeline := await run_in_threadpool(lifeline_without_model, state.z, user_id, body, request.headers):
            return fixed_response(lifeline, is_stream=bool(body.get("stream")))
        message = f"{error} The owner can also connect one on this server's page."
        return error_response(503, "no_model", message, {"x-should-retry": "false"})
    CHATS.labels(outgoing.memory).inc()
    return Relay(state.upstream, state.pending, outgoing)


@router.get("/models", dependencies=[Depends(authenticate)])
async def list_models(request: Request, z: Z) -> Response:
    """`zhiji`, which stands for the default model, and then the upstream's own list."""
    model = await run_in_threadpool(z.chat_model)
    if model is None:
        return _listing([PLACEHOLDER], [])
    defaults = [PLACEHOLDER, model.name] if model.name else []
    try:
        async with await request.app.state.upstream.send(model, "models") as response:
            whole = await whole_response(response, model)
    except UNREACHABLE as error:
        return unreachable(error)
    try:
        return _listing(defaults, msgspec.json.decode(whole.body, type=_Listing).data)
    except msgspec.DecodeError:
        # Some hosts have no list, which must not stop a client from using the default model.
        return _listing(defaults, []) if defaults and whole.status_code in (200, 404, 405) else whole


def _prepare(z: Zhiji, user_id: str | None, body: dict[str, Any], headers: Headers) -> Outgoing:
    model = z.require_model()
    briefed = brief_request(z, user_id, body, headers)
    body["messages"] = briefed.messages
    if body.get("model") in (None, "", PLACEHOLDER):
        body.pop("model", None)
        body |= {"model": model.name} if model.name else {}
    return Outgoing(model, body, encode(body), briefed.memory, briefed.turn, briefed.lifeline)


def _listing(names: list[str], listed: list[dict[str, Any]]) -> Response:
    known = [entry.get("id") for entry in listed]
    added = [{"id": name, "object": "model", "created": 0, "owned_by": "zhiji"} for name in names if name not in known]
    return JSONResponse({"object": "list", "data": [*added, *listed]})
