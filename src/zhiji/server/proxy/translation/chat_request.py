"""Builds a chat completions request that strict hosts accept."""

from collections.abc import Iterator
from contextlib import contextmanager

from zhiji.errors import InvalidInputError
from zhiji.models.chat import ChatMessage
from zhiji.server.proxy.replies import MISSHAPEN
from zhiji.server.proxy.request import Body


def untranslatable(what: str) -> InvalidInputError:
    return InvalidInputError(
        f"The upstream speaks only chat completions, which has nothing like {what:.80}. "
        "Zhiji translates text, images and function calls."
    )


@contextmanager
def translating() -> Iterator[None]:
    try:
        yield
    except InvalidInputError:
        raise
    except MISSHAPEN as error:
        cause = f"it lacks the field {error}" if isinstance(error, KeyError) else "a field has the wrong type"
        raise InvalidInputError(f"The request cannot be translated to chat completions: {cause}.") from None


def text_part(text: str) -> Body:
    return {"type": "text", "text": text}


def image_part(url: str, detail: str | None = None) -> Body:
    return {"type": "image_url", "image_url": _given({"url": url, "detail": detail})}


def function_tool(tool: Body, parameters: Body | None) -> Body:
    fields = {"description": tool.get("description"), "parameters": parameters, "strict": tool.get("strict") or None}
    return {"type": "function", "function": _given({"name": tool["name"], **fields})}


def forced_tool(name: str) -> Body:
    return {"type": "function", "function": {"name": name}}


class ChatRequest:
    def __init__(self) -> None:
        self._system: list[Body] = []
        self._messages: list[ChatMessage] = []
        self._result_images: list[Body] = []

    def add(self, role: str, parts: list[Body]) -> None:
        """Many chat templates take one system message, and only at the start."""
        if role in ("system", "developer"):
            self._system += parts
        elif role == "assistant":
            message = self._assistant()
            message["content"] = "\n".join(filter(None, [message["content"], _text(parts)]))
        elif role == "user":
            self._add_user(parts)
        else:
            raise untranslatable(f"the role {role!r}")

    def add_reasoning(self, text: str) -> None:
        if text:
            self._assistant()["reasoning_content"] = text

    def add_call(self, call_id: str, name: str, arguments: str) -> None:
        call = {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}
        self._assistant().setdefault("tool_calls", []).append(call)

    def add_result(self, call_id: str, parts: list[Body]) -> None:
        """A tool message holds only text, so its images follow the results, as the user's."""
        self._messages.append({"role": "tool", "tool_call_id": call_id, "content": _text(parts)})
        self._result_images += [part for part in parts if part["type"] != "text"]

    def finish(self, source: Body, tools: list[Body], tool_options: Body, **fields: object) -> Body:
        self._add_user([])
        for message in self._messages:
            if "tool_calls" not in message:  # Hosts want reasoning back only with a tool call.
                message.pop("reasoning_content", None)
        system = [{"role": "system", "content": text}] if (text := _text(self._system)) else []
        body = {name: source.get(name) for name in ("model", "temperature", "top_p")} | fields
        body |= {"tools": tools, **tool_options} if tools else {}
        body |= {"stream": True, "stream_options": {"include_usage": True}} if source.get("stream") else {}
        return _given(body) | {"messages": [*system, *self._messages]}

    def _add_user(self, parts: list[Body]) -> None:
        if parts := [*self._result_images, *parts]:
            is_text = all(part["type"] == "text" for part in parts)
            self._messages.append({"role": "user", "content": _text(parts) if is_text else parts})
            self._result_images = []

    def _assistant(self) -> ChatMessage:
        self._add_user([])
        if not self._messages or self._messages[-1]["role"] != "assistant":
            self._messages.append({"role": "assistant", "content": ""})
        return self._messages[-1]


def mended(body: Body, complaint: str) -> Body | None:
    """Hosts disagree about two fields that the translation chooses."""
    if "max_tokens" in body and "max_completion_tokens" in complaint:
        return _given(body | {"max_tokens": None, "max_completion_tokens": body["max_tokens"]})
    if "stream_options" in body and "stream_options" in complaint:
        return _given(body | {"stream_options": None})
    return None


def _text(parts: list[Body]) -> str:
    return "\n".join(part["text"] for part in parts if part["type"] == "text")


def _given(fields: Body) -> Body:
    return {name: value for name, value in fields.items() if value is not None}
