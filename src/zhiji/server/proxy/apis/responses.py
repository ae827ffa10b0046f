"""OpenAI's Responses."""

import json

from zhiji.brief.placing import type_of, with_brief, with_brief_at
from zhiji.errors import InvalidInputError
from zhiji.models.chat import ChatMessage, without_thinking
from zhiji.server.proxy.apis.base import TranslatableApi, is_event
from zhiji.server.proxy.replies import Reply, ToolCall, events_in
from zhiji.server.proxy.request import Body, checked_objects, parse_object, texts_of
from zhiji.server.proxy.translation.from_responses import chat_request
from zhiji.server.proxy.translation.response_writer import ResponseWriter
from zhiji.server.proxy.translation.writer import Writer


class _Responses(TranslatableApi):
    path = "responses"
    endings = ("response.completed", "response.incomplete", "response.failed")

    def parse(self, raw: bytes) -> Body:
        body = parse_object(raw)
        items_of(body)
        if not isinstance(body.get("instructions") or "", str):
            raise InvalidInputError("`instructions` must be a string.")
        return body

    def messages(self, body: Body) -> list[ChatMessage]:
        return [{"role": "system", "content": body.get("instructions")}, *items_of(body)]

    def with_brief(self, body: Body, index: int | None, brief_text: str) -> Body:
        """A host carries `input` forward, where forgetting could not reach a brief, but not `instructions`."""
        if index is None or is_chained(body):
            return body | {"instructions": "\n\n".join(filter(None, [body.get("instructions"), brief_text]))}
        if isinstance(said := body["input"], str):
            return body | {"input": with_brief(said, brief_text)}
        return body | {"input": with_brief_at(said, index - 1, brief_text)}

    def is_error(self, line: bytes) -> bool:
        return is_event(line, ("error", "response.failed")) or super().is_error(line)

    def read_reply(self, raw: bytes, *, is_stream: bool) -> Reply | None:
        response = response_in(raw, is_stream=is_stream)
        if response.get("status") != "completed":
            return None
        said = [item for item in response["output"] if item["type"] == "message" and item.get("phase") != "commentary"]
        calls = [item for item in response["output"] if item["type"] == "function_call"]
        text = "\n\n".join("".join(texts_of(item)) for item in said)
        return Reply(
            without_thinking(text), [ToolCall(call["name"], call["arguments"], call["call_id"]) for call in calls]
        )

    def needs_upstream_state(self, body: Body) -> bool:
        return is_chained(body) or any(map(is_reference, items_of(body)))

    def to_chat(self, body: Body) -> Body:
        return chat_request(body, items_of(body))

    def writer(self, body: Body, sent: bytes = b"") -> Writer:
        return ResponseWriter(body, sent)


def items_of(body: Body, field: str = "input") -> list[ChatMessage]:
    said = body.get(field) or []
    return [{"role": "user", "content": said}] if isinstance(said, str) else checked_objects(said, field)


def is_chained(body: Body) -> bool:
    return bool(body.get("previous_response_id") or body.get("conversation"))


def is_reference(item: ChatMessage) -> bool:
    return type_of(item) == "item_reference" or (type_of(item) is None and "id" in item and "role" not in item)


def response_in(raw: bytes, *, is_stream: bool) -> Body:
    """As it last stood. Some hosts leave its output out of a stream's last event."""
    if not is_stream:
        return dict(json.loads(raw))
    events = list(events_in(raw))
    response: Body = next((event["response"] for event in reversed(events) if "response" in event), {})
    items = [event["item"] for event in events if event.get("type") == "response.output_item.done"]
    return response | {"output": response.get("output") or items}


RESPONSES = _Responses()
