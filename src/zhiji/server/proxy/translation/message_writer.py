"""A reply, as Anthropic's Messages gives one."""

import json_repair

from zhiji.server.errors import MESSAGES_PATH, MODEL_FAILED, error_body
from zhiji.server.proxy.replies import ToolCall, as_json_text
from zhiji.server.proxy.request import Body, encode
from zhiji.server.proxy.translation.writer import Section, Writer, event, new_id

_STOP_REASONS = {"length": "max_tokens", "content_filter": "refusal"}
_BLOCKS = {"text": "text", "reasoning": "thinking"}


class MessageWriter(Writer):
    def __init__(self, request: Body, sent: bytes) -> None:
        super().__init__(sent)
        self._index = len(self._sent("content_block_start")) - 1
        # Unasked, it would break `content[0].text`. But a tool loop has to bring it back.
        self._shows_thinking = request.get("tools") or request.get("thinking") not in (None, {"type": "disabled"})
        self._message: Body = {
            "id": new_id("msg"),
            "type": "message",
            "role": "assistant",
            "model": request.get("model") or "zhiji",
            "content": [],
            "stop_reason": None,
            "stop_sequence": None,
            "usage": {"input_tokens": 0, "output_tokens": 0},
        }

    def write(self, section: Section, text: str) -> bytes:
        return super().write(section, text) if section == "text" or self._shows_thinking else b""

    def whole(self) -> bytes:
        return encode(self._message)

    def fail(self, message: str) -> bytes:
        return event("error", error=error_body(502, MODEL_FAILED, message, MESSAGES_PATH)["error"])

    def _begin(self) -> bytes:
        return event("message_start", message=self._message)

    def _resume(self) -> bytes:
        if not self._sent("message_start"):
            return self._begin()
        is_open = len(self._sent("content_block_stop")) <= self._index
        return event("content_block_stop", index=self._index) if is_open else b""

    def _open(self, section: Section) -> bytes:
        return self._start(_block(section, ""))

    def _delta(self, section: Section, text: str) -> bytes:
        return self._add({"type": f"{_BLOCKS[section]}_delta", _BLOCKS[section]: text})

    def _close(self, section: Section, text: str) -> bytes:
        return self._stop(_block(section, text))

    def _call(self, call: ToolCall) -> bytes:
        """This API's arguments are an object, whatever the model wrote."""
        arguments = parsed if isinstance(parsed := json_repair.loads(call.arguments), dict) else {}
        block = {"type": "tool_use", "id": call.id or new_id("toolu"), "name": call.name, "input": {}}
        events = self._start(block) + self._add({"type": "input_json_delta", "partial_json": as_json_text(arguments)})
        self._message["stop_reason"] = "tool_use"
        return events + self._stop(block | {"input": arguments})

    def _end(self, finish_reason: str | None, input_tokens: int, output_tokens: int) -> bytes:
        reason = _STOP_REASONS.get(finish_reason or "") or self._message["stop_reason"] or "end_turn"
        delta = {"stop_reason": reason, "stop_sequence": None}
        usage = {"input_tokens": input_tokens, "output_tokens": output_tokens}
        self._message |= delta | {"usage": usage}
        return event("message_delta", delta=delta, usage=usage) + event("message_stop")

    def _start(self, block: Body) -> bytes:
        self._index += 1
        return event("content_block_start", index=self._index, content_block=block)

    def _add(self, delta: Body) -> bytes:
        return event("content_block_delta", index=self._index, delta=delta)

    def _stop(self, block: Body) -> bytes:
        self._message["content"].append(block)
        return event("content_block_stop", index=self._index)


def _block(section: Section, text: str) -> Body:
    """Clients drop thinking that has no signature."""
    return (
        {"type": "text", "text": text}
        if section == "text"
        else {"type": "thinking", "thinking": text, "signature": "zhiji"}
    )
