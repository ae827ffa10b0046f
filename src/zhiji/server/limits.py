"""The most that one request may hold."""

from typing import Any

from zhiji.errors import TooLargeError

MAX_BODY_BYTES = 16 * 2**20
MAX_PROXY_BODY_BYTES = 64 * 2**20  # Chats carry their images.
MAX_MESSAGES = 50_000
MAX_DEPTH = 100
MAX_VALUES = 2_000_000

TOO_DEEP = f"The JSON is nested more than {MAX_DEPTH} levels deep."


def check_width(raw: bytes) -> None:
    """Before parsing, which turns `[],` into twenty times its bytes. No model takes a text with so many marks."""
    if sum(raw.count(mark) for mark in b"[{,") > MAX_VALUES:
        raise TooLargeError(f"The JSON has more than {MAX_VALUES:,} commas and opening brackets.")


def check_depth(data: Any) -> None:
    level = [data]
    for _ in range(MAX_DEPTH + 1):
        if not (nested := [value for value in level if isinstance(value, (dict, list))]):
            return
        level = [child for value in nested for child in (value.values() if isinstance(value, dict) else value)]
    raise TooLargeError(TOO_DEEP)
