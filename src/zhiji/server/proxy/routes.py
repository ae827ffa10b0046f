"""The three routes that take a turn."""

from collections.abc import Callable
from functools import partial

from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool

from zhiji.errors import ChatModelError
from zhiji.server.auth import Authenticated, Caller
from zhiji.server.errors import error_response, log_failure
from zhiji.server.limits import MAX_PROXY_BODY_BYTES
from zhiji.server.metrics import CHATS
from zhiji.server.proxy.apis import CHAT, MESSAGES, RESPONSES, Api
from zhiji.server.proxy.asker import Asker
from zhiji.server.proxy.call import Call, with_default_model
from zhiji.server.proxy.chains import Link
from zhiji.server.proxy.relay import Relay, own_response
from zhiji.server.proxy.request import Body, encode

# A body up to this size is parsed sooner than a thread could be handed it.
_INLINE_BYTES = 2**19

router = APIRouter(prefix="/v1")


@router.post("/chat/completions")
async def chat_completions(request: Request, caller: Authenticated) -> Response:
    """OpenAI's chat completions, with the brief put into the last user message."""
    return await _chat(CHAT, request, caller)


@router.post("/responses")
async def responses(request: Request, caller: Authenticated) -> Response:
    """OpenAI's Responses, with the brief in the last user message, or in `instructions` when the call is chained."""
    return await _chat(RESPONSES, request, caller)


@router.post("/messages")
async def messages(request: Request, caller: Authenticated) -> Response:
    """Anthropic's Messages, with the brief put into the last user message."""
    return await _chat(MESSAGES, request, caller)


async def read_body(request: Request, parse: Callable[[bytes], Body]) -> Body:
    raw = await read_raw(request)
    return parse(raw) if len(raw) < _INLINE_BYTES else await run_in_threadpool(parse, raw)


async def read_raw(request: Request) -> bytes:
    request.state.body_limit = MAX_PROXY_BODY_BYTES
    return await request.body()


async def asker_of(request: Request, caller: Caller, api: Api, body: Body) -> Asker:
    """Once their earlier replies are stored."""
    asker = Asker.of(caller, request.headers, None if caller.user_id else api.claimed_user(body))
    await request.app.state.pending.settled(asker.user_id or asker.key_id)
    return asker


def no_model(request: Request, error: ChatModelError) -> Response:
    message = f"{error} The owner can also connect one on this server's page."
    return error_response(503, "no_model", message, {"x-should-retry": "false"}, path=request.scope["path"])


async def _chat(api: Api, request: Request, caller: Caller) -> Response:
    body = await read_body(request, api.parse)
    return await run_in_threadpool(_prepare, api, request, await asker_of(request, caller, api, body), body)


def _prepare(api: Api, request: Request, asker: Asker, body: Body) -> Response:
    state = request.app.state
    try:
        model = state.z.require_model()
    except ChatModelError as error:
        if lifeline := state.briefer.lifeline_without_model(asker, api.messages(body)):
            return own_response(api.fixed_reply(body, lifeline), is_stream=bool(body.get("stream")))
        return no_model(request, error)
    link = state.chains.link(asker, body) if api is RESPONSES else Link(body)
    briefed = state.briefer.brief(asker, api, link.body, link.thread)
    CHATS.labels(briefed.memory).inc()

    def store(raw: bytes, is_stream: bool) -> None:
        close = briefed.turn and partial(state.briefer.close, briefed.turn, api, raw, is_stream=is_stream)
        reply_id = _attempt(close) if close else None
        if api is RESPONSES:
            _attempt(partial(state.chains.record, asker, link, briefed.turn, reply_id, raw, is_stream=is_stream))

    async def remember(raw: bytes, is_stream: bool) -> None:
        if briefed.turn or api is RESPONSES:
            await state.pending.store(asker.user_id or asker.key_id, partial(store, raw, is_stream))

    sent = with_default_model(briefed.body, model)
    call = Call(state.upstream, model, api, sent, encode(sent), request.headers, request.url.query)
    return Relay(call, briefed, remember)


def _attempt(step: Callable[[], str | None]) -> str | None:
    try:
        return step()
    except Exception as error:  # noqa: BLE001 (the person has their reply, and nothing is left to fail)
        log_failure("Memory failed to store a reply", error)
        return None
