"""A reply, as OpenAI's Responses gives one."""

import time
from itertools import count

from zhiji.server.errors import MODEL_FAILED, error_body
from zhiji.server.proxy.replies import ToolCall
from zhiji.server.proxy.request import Body, encode
from zhiji.server.proxy.translation.writer import Section, Writer, event, new_id

_UNFINISHED = {"length": "max_output_tokens", "content_filter": "content_filter"}
_PARTS = {"text": "output_text", "reasoning": "reasoning_text"}
_ECHOED: Body = {"model": "zhiji", "tools": [], "tool_choice": "auto", "parallel_tool_calls": True, "metadata": {}}


class ResponseWriter(Writer):
    def __init__(self, request: Body, sent: bytes) -> None:
        super().__init__(sent)
        self._numbers = count(len(self._earlier))
        self._index = -1
        self._item: Body = {}
        self._response: Body = {
            "id": new_id("resp"),
            "object": "response",
            "created_at": int(time.time()),
            "status": "in_progress",
            "error": None,
            "incomplete_details": None,
            "store": False,  # No host has it, which is what tells `Chains` to hold it.
            "output": [],
            **{name: default if request.get(name) is None else request[name] for name, default in _ECHOED.items()},
        }

    def whole(self) -> bytes:
        return encode(self._response)

    def fail(self, message: str) -> bytes:
        """The event's documented fields are flat, but the SDKs raise only on a nested `error`."""
        error = error_body(502, MODEL_FAILED, message)["error"]
        return self._event("error", code=MODEL_FAILED, message=message, param=None, error=error)

    def _begin(self) -> bytes:
        return b"".join(self._event(f"response.{name}", response=self._response) for name in ("created", "in_progress"))

    def _resume(self) -> bytes:
        for created in self._sent("response.created"):
            self._response["id"] = created["response"]["id"]
        done = {one["item"].get("id"): one["item"] for one in self._sent("response.output_item.done")}
        events, deltas = b"", self._sent("response.output_text.delta")
        for added in self._sent("response.output_item.added"):
            self._index, self._item = self._index + 1, added["item"]
            if (item_id := self._item.get("id")) in done:
                self._response["output"].append(done[item_id])
            else:
                text = "".join(one["delta"] for one in deltas if one.get("item_id") == item_id)
                events += self._done(status="incomplete", **({"content": [_part("text", text)]} if text else {}))
        return events

    def _open(self, section: Section) -> bytes:
        if section == "text":
            item: Body = {"id": new_id("msg"), "type": "message", "role": "assistant"}
        else:
            item = {"id": new_id("rs"), "type": "reasoning", "summary": []}
        return self._add(item | {"content": []}) + self._of_part("content_part.added", part=_part(section, ""))

    def _delta(self, section: Section, text: str) -> bytes:
        return self._of_part(f"{_PARTS[section]}.delta", delta=text, logprobs=[])

    def _close(self, section: Section, text: str) -> bytes:
        part = _part(section, text)
        events = self._of_part(f"{_PARTS[section]}.done", text=text, logprobs=[])
        return events + self._of_part("content_part.done", part=part) + self._done(content=[part])

    def _call(self, call: ToolCall) -> bytes:
        arguments = call.arguments or "{}"
        item = {"id": new_id("fc"), "type": "function_call", "call_id": call.id or new_id("call"), "name": call.name}
        events = self._add(item | {"arguments": ""}) + self._of_item("function_call_arguments.delta", delta=arguments)
        events += self._of_item("function_call_arguments.done", name=call.name, arguments=arguments)
        return events + self._done(arguments=arguments)

    def _end(self, finish_reason: str | None, input_tokens: int, output_tokens: int) -> bytes:
        reason = _UNFINISHED.get(finish_reason or "")
        status = "incomplete" if reason else "completed"
        usage = {
            "input_tokens": input_tokens,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": output_tokens,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": input_tokens + output_tokens,
        }
        self._response |= {"status": status, "incomplete_details": reason and {"reason": reason}, "usage": usage}
        return self._event(f"response.{status}", response=self._response)

    def _add(self, item: Body) -> bytes:
        self._index, self._item = self._index + 1, item | {"status": "in_progress"}
        return self._event("response.output_item.added", output_index=self._index, item=self._item)

    def _done(self, **fields: object) -> bytes:
        self._response["output"].append(item := self._item | {"status": "completed"} | fields)
        return self._event("response.output_item.done", output_index=self._index, item=item)

    def _of_part(self, name: str, **fields: object) -> bytes:
        return self._of_item(name, content_index=0, **fields)

    def _of_item(self, name: str, /, **fields: object) -> bytes:
        return self._event(f"response.{name}", item_id=self._item["id"], output_index=self._index, **fields)

    def _event(self, name: str, /, **fields: object) -> bytes:
        return event(name, sequence_number=next(self._numbers), **fields)


def _part(section: Section, text: str) -> Body:
    return {"type": _PARTS[section], "text": text, **({"annotations": []} if section == "text" else {})}
