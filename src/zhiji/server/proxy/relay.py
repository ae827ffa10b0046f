"""Passes the model's response on, byte for byte, and gives memory a copy."""

import asyncio
import json
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from typing import Any

import aiohttp
from fastapi import Response
from starlette.types import Receive, Scope, Send

from zhiji.models.chat import ChatModel
from zhiji.models.sse import DONE, LineBuffer, field_of
from zhiji.server.pending import Pending
from zhiji.server.proxy.briefer import MEMORY_HEADER, OpenTurn
from zhiji.server.proxy.upstream import UNREACHABLE, Upstream, unreachable

_PASSED_HEADERS = (b"content-type", b"retry-after", b"x-request-id", b"x-ratelimit-", b"x-should-retry")
_DRAIN_SECONDS = 1


@dataclass(frozen=True, slots=True)
class Outgoing:
    model: ChatModel
    body: dict[str, Any]
    encoded: bytes
    memory: str
    turn: OpenTurn | None
    lifeline: str | None  # In a crisis, it is sent in place of the model's error.


def encode(body: dict[str, Any]) -> bytes:
    """In ASCII, since a lone surrogate has no UTF-8."""
    return json.dumps(body, separators=(",", ":"), check_circular=False).encode()


def _completion(text: str, *, is_stream: bool) -> bytes:
    """A reply that no model wrote: a whole body, or the end of a stream."""
    kind, part = ("chat.completion.chunk", "delta") if is_stream else ("chat.completion", "message")
    choice = {"index": 0, part: {"role": "assistant", "content": text}, "finish_reason": "stop"}
    body = encode({"id": "zhiji", "object": kind, "created": int(time.time()), "model": "zhiji", "choices": [choice]})
    return b"data: %b\n\ndata: [DONE]\n\n" % body if is_stream else body


def fixed_response(text: str, *, is_stream: bool) -> Response:
    media_type = "text/event-stream" if is_stream else "application/json"
    return Response(_completion(text, is_stream=is_stream), media_type=media_type)


async def whole_response(response: aiohttp.ClientResponse, model: ChatModel) -> Response:
    content = await response.read()
    if not response.ok:
        content = model.without_key(content.decode("latin-1")).encode("latin-1")
    whole = Response(content, response.status)
    whole.raw_headers += _passed_headers(response)
    return whole


def _passed_headers(response: aiohttp.ClientResponse) -> list[tuple[bytes, bytes]]:
    return [(name.lower(), value) for name, value in response.raw_headers if name.lower().startswith(_PASSED_HEADERS)]


class Relay(Response):
    """The upstream call is made as the response is sent, so that a client that leaves cancels it at any point."""

    def __init__(self, upstream: Upstream, pending: Pending, outgoing: Outgoing) -> None:
        super().__init__()
        self._upstream, self._pending, self._outgoing = upstream, pending, outgoing
        self._own_headers = [(MEMORY_HEADER.lower().encode(), outgoing.memory.encode())]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with asyncio.TaskGroup() as tasks:
            relaying = tasks.create_task(self._relay(scope, receive, send))
            # The body has been read, so the next message says that the client has left or the response has ended.
            await receive()
            relaying.cancel()

    async def _relay(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            async with await self._call() as response:
                # Some hosts label a stream as plain text, and some answer a request for one with JSON.
                if response.ok and self._outgoing.body.get("stream") and response.content_type != "application/json":
                    await self._stream(response, send)
                    return
                whole = await whole_response(response, self._outgoing.model)
            if response.ok:
                await self._remember(bytes(whole.body), is_stream=False)
        except UNREACHABLE as error:
            whole = unreachable(error)
        if self._outgoing.lifeline and whole.status_code >= HTTPStatus.BAD_REQUEST:
            is_stream = bool(self._outgoing.body.get("stream"))
            whole = fixed_response(self._outgoing.lifeline, is_stream=is_stream)
            await self._remember(bytes(whole.body), is_stream=is_stream)
        whole.raw_headers += self._own_headers
        await whole(scope, receive, send)

    async def _call(self) -> aiohttp.ClientResponse:
        """A client that changed only its base URL and key may still name a model of its old host."""
        model, body = self._outgoing.model, self._outgoing.body
        response = await self._upstream.send(model, "chat/completions", self._outgoing.encoded)
        if model.name and body.get("model") != model.name and await self._upstream.lacks_model(response):
            self._own_headers.append((b"x-zhiji-model", b"default"))
            return await self._upstream.send(model, "chat/completions", encode(body | {"model": model.name}))
        return response

    async def _stream(self, response: aiohttp.ClientResponse, send: Send) -> None:
        """Whole lines go out as they come. Only the closing `[DONE]` can wait for memory."""
        headers = [*_passed_headers(response), *self._own_headers, (b"x-accel-buffering", b"no")]
        await send({"type": "http.response.start", "status": response.status, "headers": headers})
        # An ending of our own starts with a blank line, which closes any event left open.
        lifeline = self._outgoing.lifeline
        rescue = lifeline and b"\n" + _completion(f"\n\n{lifeline}", is_stream=True)
        sent, held = bytearray(), bytearray()
        try:
            async with aclosing(_batches(response)) as batches:
                async for lines in batches:
                    start = len(sent)
                    for line in lines:
                        if rescue and not held and _is_error(line):
                            held += rescue
                            break
                        (held if held or field_of(line) == DONE else sent).extend(line)
                    await send({"type": "http.response.body", "body": bytes(sent[start:]), "more_body": True})
                    if held.endswith((b"\n\n", b"\r\n\r\n")):
                        break
        except UNREACHABLE as error:
            if not held:
                held += rescue or b"\ndata: %b\n\n" % bytes(unreachable(error).body)
        await self._remember(bytes(sent + held), is_stream=True)
        await send({"type": "http.response.body", "body": bytes(held), "more_body": True})
        await _drain(response)
        await send({"type": "http.response.body", "body": b""})

    async def _remember(self, raw: bytes, *, is_stream: bool) -> None:
        if turn := self._outgoing.turn:
            await self._pending.store(turn.user.id, partial(turn.close, raw, is_stream))


async def _batches(response: aiohttp.ClientResponse) -> AsyncGenerator[list[bytes], None]:
    """The lines that each chunk completes. Half a line is lost with the connection, unless it ends the reply."""
    buffer = LineBuffer()
    try:
        async for chunk in response.content.iter_any():
            if lines := buffer.feed(chunk):
                yield lines
    except UNREACHABLE:
        yield [line for line in buffer.flush() if field_of(line) == DONE]
        raise
    yield buffer.flush()


def _is_error(line: bytes) -> bool:
    with suppress(ValueError, AttributeError, RecursionError):
        return field_of(line, b"event") == b"error" or bool(json.loads(field_of(line)).get("error"))
    return False


async def _drain(response: aiohttp.ClientResponse) -> None:
    """Only a response that is read to its end leaves its connection fit for the next request."""
    with suppress(*UNREACHABLE):
        async with asyncio.timeout(_DRAIN_SECONDS):
            await response.content.read()
