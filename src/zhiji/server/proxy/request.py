"""Reads a chat request, which stays a plain dict so that unknown fields pass through."""

import hashlib
import json
from typing import Any

from zhiji.errors import InvalidInputError, TooLargeError
from zhiji.models.chat import ChatMessage
from zhiji.server.limits import MAX_MESSAGES, TOO_DEEP, check_depth, check_width
from zhiji.text.inputs import checked_id
from zhiji.types import Request

SYSTEM_ROLES = ("system", "developer")


def parse_body(raw: bytes) -> dict[str, Any]:
    """With `json`: faster parsers refuse the lone surrogate that a client leaves when it cuts an emoji in half."""
    check_width(raw)
    try:
        body = json.loads(raw)
    except RecursionError:
        raise TooLargeError(TOO_DEEP) from None
    except ValueError as error:
        raise InvalidInputError(f"The body is not JSON: {error}") from None
    messages = body.get("messages") if isinstance(body, dict) else None
    if not isinstance(messages, list) or not messages or not all(isinstance(message, dict) for message in messages):
        raise InvalidInputError("The body must be a JSON object whose `messages` is a list of one or more objects.")
    if len(messages) > MAX_MESSAGES:
        raise TooLargeError(f"The request has {len(messages):,} messages; the limit is {MAX_MESSAGES:,}.")
    check_depth(body)
    return dict(body)


def text_of(message: ChatMessage) -> str:
    content = message.get("content")
    if isinstance(content, list):
        texts = [part.get("text") if isinstance(part, dict) else part for part in content]
        return "\n".join(text for text in texts if isinstance(text, str))
    return content if isinstance(content, str) else ""


def last_user_index(messages: list[ChatMessage]) -> int | None:
    return next((index for index in reversed(range(len(messages))) if messages[index].get("role") == "user"), None)


def claimed_user(body: dict[str, Any]) -> str | None:
    """The person whom the body names. Open WebUI's `user` is an object."""
    for field in ("user", "safety_identifier"):
        claim = body.get(field)
        claim = claim.get("id") if isinstance(claim, dict) else claim
        if claim is not None:
            return checked_id(str(claim) if type(claim) is int else claim, f"`{field}` field")
    return None


def name_request(messages: list[ChatMessage], last: int, words: str, session: str | None) -> Request:
    before = last_user_index(messages[:last])
    is_final = all(message.get("role") in SYSTEM_ROLES for message in messages[last + 1 :])
    follows = None if before is None else _key(messages, before, text_of(messages[before]).lstrip(), session)
    return Request(_key(messages, last, words, session), opens_chat=before is None and is_final, follows=follows)


def _key(messages: list[ChatMessage], last: int, words: str, session: str | None) -> str:
    """System messages are left out, since clients stamp them with the time; so is what a client wraps `words` in."""
    earlier = [message for message in messages[:last] if message.get("role") in ("user", "assistant")]
    said = [session or "", *(f"{message['role']}:{text_of(message)}" for message in earlier), words]
    if isinstance(parts := messages[last].get("content"), list):
        said += [repr(part) for part in parts if isinstance(part, dict) and "text" not in part]
    return hashlib.sha256("\0".join(said).encode(errors="surrogatepass")).hexdigest()
