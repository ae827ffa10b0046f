"""Turns a chat completion into another API's reply, as it arrives."""

import json
from contextlib import suppress

from zhiji.models.chat import ChatModel
from zhiji.models.sse import DONE, field_of
from zhiji.server.proxy.replies import MISSHAPEN, Completion
from zhiji.server.proxy.request import text_of
from zhiji.server.proxy.translation.writer import Writer

_SHOWN_CHARACTERS = 2000


class Translator:
    """Each step returns events. After the one that ends the reply, or fails it, there are none."""

    def __init__(self, writer: Writer, model: ChatModel) -> None:
        self.writer, self._model, self._completion = writer, model, Completion()
        self.failure: str | None = None
        self._is_over = False

    def feed(self, line: bytes) -> bytes:
        data = field_of(line)
        return self._finish() if data == DONE else self._add(data) if data else b""

    def close(self) -> bytes:
        """For when the stream has ended."""
        return self._finish() if self._completion.finish_reason else self._fail("The chat model's reply was cut off.")

    def feed_whole(self, raw: bytes) -> bytes:
        return self._add(raw) + self._finish()

    def _add(self, data: bytes) -> bytes:
        if self._is_over:
            return b""
        try:
            delta = self._completion.add(json.loads(data))
            reasoning = text_of({"content": delta.get("reasoning_content") or delta.get("reasoning")})
        except MISSHAPEN:
            return self._fail(f"The chat model failed: {self._model.without_key(complaint_in(data))}")
        return self.writer.write("reasoning", reasoning) + self.writer.write("text", text_of(delta))

    def _finish(self) -> bytes:
        was_over, self._is_over, done = self._is_over, True, self._completion
        return b"" if was_over else self.writer.finish(done.calls, done.finish_reason, done.usage)

    def _fail(self, message: str) -> bytes:
        if self._is_over:
            return b""
        self._is_over, self.failure = True, message
        return self.writer.fail(message)


def complaint_in(raw: bytes) -> str:
    with suppress(*MISSHAPEN):
        return str(json.loads(raw)["error"]["message"])
    return raw.decode(errors="replace")[:_SHOWN_CHARACTERS]
