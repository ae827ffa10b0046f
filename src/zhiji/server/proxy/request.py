"""Reads a chat request, which stays a plain dict so that unknown fields pass through."""

import hashlib
import json
from typing import Any

from zhiji.brief.placing import is_spoken
from zhiji.errors import InvalidInputError, TooLargeError
from zhiji.models.chat import ChatMessage
from zhiji.server.limits import MAX_MESSAGES, TOO_DEEP, check_depth, check_width
from zhiji.text.inputs import checked_id
from zhiji.types import Request

Body = dict[str, Any]

SYSTEM_ROLES = ("system", "developer")


def parse_object(raw: bytes) -> Body:
    """With `json`: faster parsers refuse the lone surrogate that a client leaves when it cuts an emoji in half."""
    check_width(raw)
    try:
        body = json.loads(raw)
    except RecursionError:
        raise TooLargeError(TOO_DEEP) from None
    except ValueError as error:
        raise InvalidInputError(f"The body is not JSON: {error}") from None
    if not isinstance(body, dict):
        raise InvalidInputError("The body must be a JSON object, with fields such as `messages` or `input`.")
    check_depth(body)
    return body


def parse_body(raw: bytes) -> Body:
    body = parse_object(raw)
    if not checked_objects(body.get("messages"), "messages"):
        raise InvalidInputError("`messages` is empty.")
    return body


def checked_objects(items: object, field: str) -> list[ChatMessage]:
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise InvalidInputError(f"`{field}` must be a list of objects.")
    if len(items) > MAX_MESSAGES:
        raise TooLargeError(f"The request has {len(items):,} messages; the limit is {MAX_MESSAGES:,}.")
    return items


def encode(body: Body) -> bytes:
    """In ASCII, since a lone surrogate has no UTF-8."""
    return json.dumps(body, separators=(",", ":"), check_circular=False).encode()


def texts_of(message: ChatMessage) -> list[str]:
    content = message.get("content")
    parts = content if isinstance(content, list) else [content]
    texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
    return [text for text in texts if isinstance(text, str)]


def parts_of(message: ChatMessage) -> list[Body]:
    content = message.get("content")
    return [part for part in content if isinstance(part, dict)] if isinstance(content, list) else []


def text_of(message: ChatMessage) -> str:
    return "\n".join(texts_of(message))


def last_user_index(messages: list[ChatMessage]) -> int | None:
    return next((index for index in reversed(range(len(messages))) if is_spoken(messages[index])), None)


def last_result_id(messages: list[ChatMessage]) -> str | None:
    """Of the tool call that these messages last answer, in any API's shape."""
    holders = [holder for message in messages for holder in (message, *parts_of(message))]
    ids = [holder.get(field) for holder in holders for field in ("tool_call_id", "call_id", "tool_use_id")]
    return next((one for one in reversed(ids) if isinstance(one, str)), None)


def claimed_user(body: Body, fields: tuple[str, ...] = ("user", "safety_identifier")) -> str | None:
    """The person whom the body names. Open WebUI's `user` is an object."""
    for field in fields:
        claim = body.get(field)
        claim = claim.get("id") if isinstance(claim, dict) else claim
        if claim is not None:
            return checked_id(str(claim) if type(claim) is int else claim, f"`{field}` field")
    return None


def name_request(messages: list[ChatMessage], last: int, words: str, scope: str | None) -> Request:
    """`scope` is whatever else tells chats apart. `follows` is left to the caller, who knows the earlier words."""
    is_final = all(message.get("role") in SYSTEM_ROLES or is_spoken(message) for message in messages[last + 1 :])
    return Request(_key(messages, last, words, scope), opens_chat=is_final and last_user_index(messages[:last]) is None)


def _key(messages: list[ChatMessage], last: int, words: str, scope: str | None) -> str:
    """Left out are system messages, which clients stamp with the time, cache marks, and what `words` are wrapped in."""
    earlier = [message for message in messages[:last] if message.get("role") in ("user", "assistant")]
    said = [scope or "", *(f"{message['role']}:{text_of(message)}" for message in earlier), words]
    attached = [part for part in parts_of(messages[last]) if "text" not in part]
    said += [repr({name: value for name, value in part.items() if name != "cache_control"}) for part in attached]
    return hashlib.sha256("\0".join(said).encode(errors="surrogatepass")).hexdigest()
