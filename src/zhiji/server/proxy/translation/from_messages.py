"""A Messages request, as chat completions."""

from zhiji.server.proxy.replies import as_json_text
from zhiji.server.proxy.request import Body
from zhiji.server.proxy.translation.chat_request import (
    ChatRequest,
    forced_tool,
    function_tool,
    image_part,
    text_part,
    untranslatable,
)

_HOSTS_OWN = ("container", "mcp_servers")
_CHOICES = {"auto": "auto", "any": "required", "none": "none"}


def chat_request(body: Body) -> Body:
    if field := next(filter(body.get, _HOSTS_OWN), None):
        raise untranslatable(f"`{field}`")
    chat = ChatRequest()
    for message in [{"role": "system", "content": body.get("system") or []}, *body["messages"]]:
        _add(chat, message)
    choice = body.get("tool_choice") or {}
    options = {
        "tool_choice": forced_tool(choice["name"]) if "name" in choice else _CHOICES.get(choice.get("type", "")),
        "parallel_tool_calls": False if choice.get("disable_parallel_tool_use") else None,
    }
    wanted = (body.get("output_config") or {}).get("format")
    return chat.finish(
        body,
        [_tool(tool) for tool in body.get("tools") or ()],
        options,
        max_tokens=body.get("max_tokens"),
        stop=body.get("stop_sequences") or None,
        response_format=wanted
        and {"type": "json_schema", "json_schema": {"name": "output", "schema": wanted["schema"]}},
        user=(body.get("metadata") or {}).get("user_id"),
    )


def _add(chat: ChatRequest, message: Body) -> None:
    parts = []
    for block in _blocks(message["content"]):
        match block["type"]:
            case "thinking" | "redacted_thinking":
                chat.add_reasoning(block.get("thinking", ""))
            case "tool_use":
                chat.add_call(block["id"], block["name"], as_json_text(block["input"]))
            case "tool_result":
                chat.add_result(block["tool_use_id"], [_part(one) for one in _blocks(block.get("content") or [])])
            case _:
                parts.append(_part(block))
    chat.add(message["role"], parts)


def _blocks(content: str | list[Body]) -> list[Body]:
    return [text_part(content)] if isinstance(content, str) else content


def _part(block: Body) -> Body:
    source = block.get("source") or {}
    match block["type"], source.get("type"):
        case "text", _:
            return text_part(block["text"])
        case "document", "text":
            return text_part(source["data"])
        case "image", "base64":
            return image_part(f"data:{source['media_type']};base64,{source['data']}")
        case "image", "url":
            return image_part(source["url"])
    raise untranslatable("an uploaded file" if "file_id" in source else f"a block of type {block['type']!r}")


def _tool(tool: Body) -> Body:
    if tool.get("type") not in (None, "custom"):
        raise untranslatable(f"a tool of type {tool['type']!r}")
    return function_tool(tool, tool["input_schema"])
