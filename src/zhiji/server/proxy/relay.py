"""Passes the model's response on, byte for byte unless it is translated, and gives memory a copy."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing, suppress
from http import HTTPStatus

import aiohttp
from fastapi import Response
from starlette.types import Receive, Scope, Send

from zhiji.errors import InvalidInputError
from zhiji.models.sse import DONE, LineBuffer, field_of
from zhiji.server.errors import MODEL_FAILED, error_response
from zhiji.server.proxy.asker import MEMORY_HEADER
from zhiji.server.proxy.briefer import Briefed
from zhiji.server.proxy.call import Call
from zhiji.server.proxy.replies import events_in
from zhiji.server.proxy.translation.translator import Translator, complaint_in
from zhiji.server.proxy.upstream import UNREACHABLE, passed_headers, unreachable, whole_response, why_unreachable

# It takes the response's bytes, and whether they are a stream.
Remember = Callable[[bytes, bool], Awaitable[None]]

_DRAIN_SECONDS = 1


def own_response(content: bytes, *, is_stream: bool) -> Response:
    return Response(content, media_type="text/event-stream" if is_stream else "application/json")


class Relay(Response):
    """The upstream call is made as the response is sent, so that a client that leaves cancels it at any point."""

    def __init__(self, call: Call, briefed: Briefed, remember: Remember) -> None:
        super().__init__()
        self._call, self._briefed, self._remember = call, briefed, remember
        self._is_stream = bool(call.body.get("stream"))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with asyncio.TaskGroup() as tasks:
            relaying = tasks.create_task(self._relay(scope, receive, send))
            # The body has been read, so the next message says that the client has left or the response has ended.
            await receive()
            relaying.cancel()

    async def _relay(self, scope: Scope, receive: Receive, send: Send) -> None:
        call, path, is_stream = self._call, scope["path"], False
        try:
            async with await call.send() as response:
                # Some hosts label a stream as plain text, and some answer a request for one with JSON.
                if response.ok and self._is_stream and response.content_type != "application/json":
                    await self._stream(response, send)
                    return
                whole = await whole_response(response, call.model)
            if call.translator:
                whole, is_stream = self._translated(whole, call.translator, path), self._is_stream
        except UNREACHABLE as error:
            whole = unreachable(error, path)
        except InvalidInputError as error:
            whole = error_response(400, "untranslatable", str(error), path=path)
        # In a crisis, the lifeline is sent in place of the model's error.
        if self._briefed.lifeline and whole.status_code >= HTTPStatus.BAD_REQUEST:
            is_stream = self._is_stream
            whole = own_response(call.api.fixed_reply(call.body, self._briefed.lifeline), is_stream=is_stream)
        if whole.status_code < HTTPStatus.BAD_REQUEST:
            await self._remember(bytes(whole.body), is_stream)
        whole.raw_headers += self._own_headers()
        await whole(scope, receive, send)

    def _translated(self, whole: Response, translator: Translator, path: str) -> Response:
        raw = bytes(whole.body)
        if whole.status_code >= HTTPStatus.MULTIPLE_CHOICES:
            passed = {name: value for name, value in whole.headers.items() if not name.startswith("content-")}
            return error_response(whole.status_code, MODEL_FAILED, complaint_in(raw), passed, path=path)
        events = translator.feed_whole(raw)
        if translator.failure:
            return error_response(502, MODEL_FAILED, translator.failure, path=path)
        return own_response(events if self._is_stream else translator.writer.whole(), is_stream=self._is_stream)

    def _own_headers(self) -> list[tuple[bytes, bytes]]:
        headers = [(MEMORY_HEADER.lower().encode(), self._briefed.memory.encode())]
        headers += [(b"x-zhiji-model", b"default")] if self._call.used_default_model else []
        return headers + ([(b"x-zhiji-translated", b"chat-completions")] if self._call.translator else [])

    async def _stream(self, response: aiohttp.ClientResponse, send: Send) -> None:
        """Whole lines go out as they come. Only the closing event can wait for memory."""
        headers = [*passed_headers(response), *self._own_headers(), (b"x-accel-buffering", b"no")]
        await send({"type": "http.response.start", "status": response.status, "headers": headers})
        api, lifeline, sent, held = self._call.api, self._briefed.lifeline, bytearray(), bytearray()
        # Such a response outlives its stream, so it has to be the person's from its first event.
        is_unclaimed = bool(self._call.body.get("background"))
        try:
            async with aclosing(_batches(response, self._call.translator)) as batches:
                async for lines in batches:
                    start = len(sent)
                    for line in lines:
                        if lifeline and not held and api.is_error(line):
                            held += self._rescue(sent)
                            break
                        (held if held or api.is_end(line) else sent).extend(line)
                    if is_unclaimed and any(events_in(bytes(sent))):
                        is_unclaimed = False
                        await self._remember(bytes(sent), True)
                    await send({"type": "http.response.body", "body": bytes(sent[start:]), "more_body": True})
                    if held.endswith((b"\n\n", b"\r\n\r\n")):
                        break
        except UNREACHABLE as error:
            if not held:
                held += self._rescue(sent) if lifeline else b"\n" + api.failure(why_unreachable(error), bytes(sent))
        await self._remember(bytes(sent + held), True)
        await send({"type": "http.response.body", "body": bytes(held), "more_body": True})
        await _drain(response)
        await send({"type": "http.response.body", "body": b""})

    def _rescue(self, sent: bytearray) -> bytes:
        """An ending of our own starts with a blank line, which closes any event left open."""
        return b"\n" + self._call.api.fixed_reply(self._call.body, f"\n\n{self._briefed.lifeline}", bytes(sent))


async def _batches(
    response: aiohttp.ClientResponse, translator: Translator | None
) -> AsyncGenerator[list[bytes], None]:
    """The lines that each chunk completes. Half a line is lost with the connection, unless it ends the reply."""

    def translated(lines: list[bytes]) -> list[bytes]:
        return b"".join(map(translator.feed, lines)).splitlines(keepends=True) if translator else lines

    buffer = LineBuffer()
    try:
        async for chunk in response.content.iter_any():
            if lines := translated(buffer.feed(chunk)):
                yield lines
    except UNREACHABLE:
        yield translated([line for line in buffer.flush() if field_of(line) == DONE])
        raise
    yield translated(buffer.flush())
    if translator:
        yield translator.close().splitlines(keepends=True)


async def _drain(response: aiohttp.ClientResponse) -> None:
    """Only a response that is read to its end leaves its connection fit for the next request."""
    with suppress(*UNREACHABLE):
        async with asyncio.timeout(_DRAIN_SECONDS):
            await response.content.read()
