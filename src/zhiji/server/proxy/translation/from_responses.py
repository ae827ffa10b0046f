"""A Responses request, as chat completions."""

from zhiji.server.proxy.request import Body, text_of
from zhiji.server.proxy.translation.chat_request import (
    ChatRequest,
    forced_tool,
    function_tool,
    image_part,
    text_part,
    untranslatable,
)

_HOSTS_OWN = ("background", "conversation", "previous_response_id", "prompt")


def chat_request(body: Body, items: list[Body]) -> Body:
    if field := next(filter(body.get, _HOSTS_OWN), None):
        raise untranslatable(f"`{field}`")
    chat = ChatRequest()
    chat.add("system", _parts(body.get("instructions") or []))
    for item in items:
        match item.get("type") or "message":
            case "message":
                chat.add(item["role"], _parts(item["content"]))
            case "reasoning":
                chat.add_reasoning(text_of(item))
            case "function_call":
                chat.add_call(item["call_id"], item["name"], item["arguments"])
            case "function_call_output":
                chat.add_result(item["call_id"], _parts(item["output"]))
            case kind:
                raise untranslatable(f"an item of type {kind!r}")
    return chat.finish(
        body,
        [_tool(tool) for tool in body.get("tools") or ()],
        {"tool_choice": _choice(body.get("tool_choice")), "parallel_tool_calls": body.get("parallel_tool_calls")},
        max_tokens=body.get("max_output_tokens"),
        reasoning_effort=(body.get("reasoning") or {}).get("effort"),
        response_format=_format((body.get("text") or {}).get("format")),
        user=body.get("user"),
    )


def _parts(content: str | list[Body]) -> list[Body]:
    return [text_part(content)] if isinstance(content, str) else [_part(part) for part in content]


def _part(part: Body) -> Body:
    match part["type"]:
        case "input_text" | "output_text":
            return text_part(part["text"])
        case "refusal":
            return text_part(part["refusal"])
        case "input_image" if part.get("image_url"):
            return image_part(part["image_url"], part.get("detail"))
    raise untranslatable("an uploaded file" if part.get("file_id") else f"a part of type {part['type']!r}")


def _tool(tool: Body) -> Body:
    if tool["type"] != "function":
        raise untranslatable(f"a tool of type {tool['type']!r}")
    return function_tool(tool, tool.get("parameters"))


def _choice(choice: str | Body | None) -> str | Body | None:
    if not isinstance(choice, dict):
        return choice
    if choice["type"] != "function":
        raise untranslatable(f"a `tool_choice` of type {choice['type']!r}")
    return forced_tool(choice["name"])


def _format(wanted: Body | None) -> Body | None:
    if not wanted or wanted["type"] == "text":
        return None
    schema = {name: value for name, value in wanted.items() if name != "type"}
    return {"type": "json_schema", "json_schema": schema} if wanted["type"] == "json_schema" else wanted
