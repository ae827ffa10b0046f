"""Anthropic's Messages."""

import json
from collections.abc import Mapping

from zhiji.brief.placing import is_spoken, type_of
from zhiji.models.chat import ChatMessage, without_thinking
from zhiji.server.proxy.apis.base import TranslatableApi
from zhiji.server.proxy.replies import Reply, ToolCall, as_json_text, events_in
from zhiji.server.proxy.request import Body, claimed_user
from zhiji.server.proxy.translation.from_messages import chat_request
from zhiji.server.proxy.translation.message_writer import MessageWriter
from zhiji.server.proxy.translation.writer import Writer

_FIRST_VERSION = "2023-06-01"
_THINKING = ("thinking", "redacted_thinking")


class _Messages(TranslatableApi):
    path = "messages"
    endings = ("message_stop",)

    def claimed_user(self, body: Body) -> str | None:
        metadata = body.get("metadata")
        return claimed_user(metadata, ("user_id",)) if isinstance(metadata, dict) else None

    def messages(self, body: Body) -> list[ChatMessage]:
        return [{"role": "system", "content": body.get("system")}, *body["messages"]]

    def with_brief(self, body: Body, index: int | None, brief_text: str) -> Body:
        return super().with_brief(body, index and index - 1, brief_text)

    def upstream_headers(self, sent: Mapping[str, str], key: str | None) -> dict[str, str]:
        forwarded = {name: sent[name] for name in ("anthropic-version", "anthropic-beta") if name in sent}
        return {"anthropic-version": _FIRST_VERSION, **forwarded, **({"x-api-key": key} if key else {})}

    def mended(self, body: Body, complaint: str) -> Body | None:
        """Some hosts bind a thinking block to the history before it, from which a brief has since gone.

        Others want every block back, so none is dropped unasked, and those of the turn at hand are dropped last.
        """
        messages = body["messages"]
        turn = max((index for index, message in enumerate(messages) if is_spoken(message)), default=0)
        tries = ([*_unthinking(messages[:turn]), *messages[turn:]], _unthinking(messages))
        changed = [one for one in tries if one != messages]
        return body | {"messages": changed[0]} if changed and "thinking" in complaint else None

    def read_reply(self, raw: bytes, *, is_stream: bool) -> Reply | None:
        blocks = _streamed_blocks(raw) if is_stream else json.loads(raw)["content"]
        if blocks is None:
            return None
        text = "".join(block["text"] for block in blocks if block["type"] == "text")
        uses = [block for block in blocks if block["type"] == "tool_use"]
        calls = [
            ToolCall(use["name"], use.get("partial_json") or as_json_text(use["input"]), use["id"]) for use in uses
        ]
        return Reply(without_thinking(text), calls)

    def to_chat(self, body: Body) -> Body:
        return chat_request(body)

    def writer(self, body: Body, sent: bytes = b"") -> Writer:
        return MessageWriter(body, sent)


def _unthinking(messages: list[ChatMessage]) -> list[ChatMessage]:
    kept = []
    for message in messages:
        if not isinstance(blocks := message.get("content"), list):
            kept.append(message)
        elif rest := [block for block in blocks if type_of(block) not in _THINKING]:
            kept.append(message | {"content": rest})
    return kept


def _streamed_blocks(stream: bytes) -> list[Body] | None:
    blocks: dict[int, Body] = {}
    for event in events_in(stream):
        match event.get("type"):
            case "content_block_start":
                blocks[event["index"]] = event["content_block"]
            case "content_block_delta":
                block = blocks[event["index"]]
                for field in {"text", "partial_json"} & event["delta"].keys():
                    block[field] = block.get(field, "") + event["delta"][field]
            case "message_stop":
                return list(blocks.values())
            case "error":
                break
    return None


MESSAGES = _Messages()
