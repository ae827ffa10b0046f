"""What the reader's layers see: each window of a message, after whatever gives it context."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from zhiji.models.encoder import Encoder, Encoding, Halfway, Vector

HINTS = KNOWN, NEW_LINE, QUESTION, BEFORE = range(4)

_LONGEST_ANSWER = 20  # tokens; a longer message explains itself
_QUESTION_TOKENS = 32
_QUESTION_BYTES = 90  # about twenty tokens in either language
_AFTER_QUESTION = 80  # characters; a question further from the end is not what they answer
_OPENING, _LEAD_IN = 20, 8  # tokens
_LINE_BREAK = re.compile(r"\n\s*")


class Row(NamedTuple):
    """The first `context` states are attended to but not read. The rest are one window, with its frame."""

    states: Vector
    hints: Vector
    context: int


def question_in(reply: str | None, tokens: int) -> str | None:
    """The end of what the assistant asked, where a message of so many tokens may lean on it."""
    if not reply or tokens > _LONGEST_ANSWER:
        return None
    reply = reply.rstrip()
    end = reply.rfind("?", -_AFTER_QUESTION) + 1
    line = reply[reply.rfind("\n", 0, end) + 1 : end]
    return line.encode(errors="ignore")[-_QUESTION_BYTES:].decode(errors="ignore").strip() or None


def encode_question(encoder: Encoder, question: str, threads: int) -> Vector:
    return encoder.halfway(question, None, threads).windows[0][1:-1][-_QUESTION_TOKENS:]


def rows_of(
    text: str, lower: Encoding | Halfway, question: Vector | None, known: Sequence[tuple[int, int]]
) -> list[Row]:
    hints = np.zeros((len(lower.starts) + 1, len(HINTS)), np.float32)
    for start, end in known:
        hints[bisect_right(lower.ends, start) : bisect_left(lower.starts, end), KNOWN] = 1
    # The tokenizer reads a line break as a space, and it is often all that sets a paste apart.
    for found in _LINE_BREAK.finditer(text, 0, lower.ends[-1] if lower.ends else 0):
        hints[bisect_right(lower.ends, found.end()), NEW_LINE] = 1
    rows, first = [], 0
    for number, window in enumerate(lower.windows):
        # A paste goes on past its window, and only the message's opening says what it is.
        before = [lower.windows[0][1 : _OPENING + 1], lower.windows[number - 1][-_LEAD_IN - 1 : -1]] if number else []
        context = [] if question is None else [question]
        states = np.concatenate([*(before or context), window])
        skipped, size = len(states) - len(window), len(window) - 2
        placed = np.zeros((len(states), len(HINTS)), np.float32)
        placed[:skipped, BEFORE if number else QUESTION] = 1
        placed[skipped + 1 : -1] = hints[first : first + size]
        rows.append(Row(states, placed, skipped))
        first += size
    return rows
