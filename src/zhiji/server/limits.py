"""The most that one request may hold."""

from typing import Any

from zhiji.errors import TooLargeError

MAX_BODY_BYTES = 16 * 2**20
MAX_PROXY_BODY_BYTES = 64 * 2**20  # Chats carry their images.
MAX_MESSAGES = 50_000
MAX_DEPTH = 100

TOO_DEEP = f"The JSON is nested more than {MAX_DEPTH} levels deep."


def check_depth(data: Any) -> None:
    level = [data]
    for _ in range(MAX_DEPTH + 1):
        if not (nested := [value for value in level if isinstance(value, (dict, list))]):
            return
        level = [child for value in nested for child in (value.values() if isinstance(value, dict) else value)]
    raise TooLargeError(TOO_DEEP)
