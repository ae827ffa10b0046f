"""OpenAI's chat completions."""

import time

from zhiji.models.sse import DONE, field_of
from zhiji.server.errors import MODEL_FAILED, error_body
from zhiji.server.proxy.apis.base import Api
from zhiji.server.proxy.replies import Reply, read_reply
from zhiji.server.proxy.request import Body, encode


class _Chat(Api):
    path = "chat/completions"

    def is_end(self, line: bytes) -> bool:
        return field_of(line) == DONE

    def read_reply(self, raw: bytes, *, is_stream: bool) -> Reply | None:
        return read_reply(raw, is_stream=is_stream)

    def fixed_reply(self, body: Body, text: str, sent: bytes = b"") -> bytes:
        kind, part = ("chat.completion.chunk", "delta") if body.get("stream") else ("chat.completion", "message")
        choice = {"index": 0, part: {"role": "assistant", "content": text}, "finish_reason": "stop"}
        data = encode(
            {"id": "zhiji", "object": kind, "created": int(time.time()), "model": "zhiji", "choices": [choice]}
        )
        return b"data: %b\n\ndata: [DONE]\n\n" % data if body.get("stream") else data

    def failure(self, message: str, sent: bytes) -> bytes:
        return b"data: %b\n\n" % encode(error_body(502, MODEL_FAILED, message))


CHAT = _Chat()
