"""Streams the items of a JSON or JSON Lines file, each within bounds on memory."""

import io
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from itertools import chain
from typing import IO, Any

import ijson

from zhiji.errors import InvalidInputError, TooLargeError

MAX_DEPTH = 100
MAX_STRING_CHARACTERS = 32_000_000
MAX_ITEM_CHARACTERS = 100_000_000
MAX_ITEM_TOKENS = 6_000_000
LINE_SUFFIXES = (".jsonl", ".ndjson")

_CHUNK = 500_000
# An array under one of these top-level keys is streamed like a top-level array.
_WRAPPERS = ("conversations", "results", "memories", "data")
# Text cut between the halves of an emoji leaves one behind, and the parser would stop at it.
_LONE_SURROGATE = re.compile(r"\\u(?<!\\ud[89ab]..\\u)d[c-f][0-9a-f]{2}", re.I)
_UNSENT, _CONTEXT = 5, 20

Event = tuple[str, Any]


@dataclass(frozen=True, slots=True)
class Unusable:
    """Stands for an item that could not be read, when those after it still can be."""

    reason: str


def read_items(stream: IO[bytes], name: str) -> Iterator[tuple[str, object]]:
    """Each item with its place: the elements of an array, or else the document itself."""
    with _decoded(stream) as text:
        yield from _placed_items(text, name.lower().endswith(LINE_SUFFIXES))


def read_document(stream: IO[bytes]) -> object:
    """A small file, whole."""
    with _decoded(stream) as text:
        events = _events(iter(partial(text.read, _CHUNK), ""))
        return _Builder().build(next(events), events)


@contextmanager
def _decoded(stream: IO[bytes]) -> Iterator[IO[str]]:
    with io.TextIOWrapper(stream, encoding="utf-8-sig") as text:
        try:
            yield text
        except UnicodeDecodeError:
            raise InvalidInputError("It is not UTF-8 text, so not a JSON export as it was downloaded.") from None


def _placed_items(text: IO[str], is_named_lines: bool) -> Iterator[tuple[str, object]]:
    lines = enumerate(iter(partial(text.readline, MAX_STRING_CHARACTERS), ""), 1)
    number, first = next(((number, line) for number, line in lines if not line.isspace() or number > _CHUNK), (0, ""))
    if not first:
        raise InvalidInputError("It is empty.")
    is_lines = (is_named_lines and first.strip() not in ("[", "{")) or (len(first) <= _CHUNK and _is_whole(first))
    if not is_lines and first.lstrip()[:1] not in ("[", "{"):
        raise InvalidInputError("It is neither JSON nor a ZIP.")
    if not is_lines:
        chunks = chain(_chunks(first), iter(partial(text.read, _CHUNK), ""))
        yield from ((f"item {index}", item) for index, item in enumerate(_items(_events(chunks)), 1))
        return
    for place, line in chain([(number, first)], lines):
        if len(line) == MAX_STRING_CHARACTERS:
            raise TooLargeError(f"Line {place} is past the limit of {MAX_STRING_CHARACTERS:,} characters.")
        try:
            for index, item in enumerate([] if line.isspace() else _items(_events(_chunks(line))), 1):
                yield f"line {place}, item {index}" if index > 1 else f"line {place}", item
        except InvalidInputError as error:
            yield f"line {place}", Unusable(str(error))


def _is_whole(line: str) -> bool:
    """A first line that is a whole document makes the file JSON Lines."""
    try:
        return len(list(_events([line]))) > 1
    except InvalidInputError:
        return False


def _chunks(text: str) -> Iterator[str]:
    return (text[start : start + _CHUNK] for start in range(0, len(text), _CHUNK))


def _mended(chunks: Iterable[str]) -> Iterator[str]:
    """An escape can straddle two chunks, so the last few characters of each wait for the next."""
    tail = " " * (_CONTEXT + _UNSENT)
    for chunk in chunks:
        # With escaped backslashes spelt another way, every backslash starts an escape.
        window = _LONE_SURROGATE.sub(r"\\ufffd", (tail + chunk).replace("\\\\", "\\u005c"))
        tail = window[-_CONTEXT - _UNSENT :]
        yield window[_CONTEXT:-_UNSENT]
    yield tail[_CONTEXT:]


def _events(chunks: Iterable[str]) -> Iterator[Event]:
    events = ijson.sendable_list()
    parser = ijson.basic_parse_coro(events, multiple_values=True)
    read = since_event = 0
    for chunk in filter(None, _mended(chunks)):
        try:
            parser.send(chunk.encode())
        except (ijson.JSONError, ValueError, ArithmeticError) as error:
            cause = str(error).partition("\n")[0]  # The rest quotes the text.
            near = f" after character {read:,}" if read >= _CHUNK else ""
            raise InvalidInputError(f"It is not valid JSON{near}: {cause}") from None
        read, since_event = read + len(chunk), 0 if events else since_event + len(chunk)
        if since_event > MAX_STRING_CHARACTERS:
            raise TooLargeError(f"It holds a value past the limit of {MAX_STRING_CHARACTERS:,} characters.")
        yield from events
        events.clear()
    try:
        parser.close()
    except ijson.JSONError:
        raise InvalidInputError("It is cut off: the JSON ends too early. Download or copy it again.") from None
    yield from events


def _items(events: Iterator[Event]) -> Iterator[object]:
    for event in events:
        if event[0] == "start_array":
            yield from _elements(events)
        elif event[0] == "start_map":
            yield from _members(events)
        else:
            yield event[1]


def _elements(events: Iterator[Event]) -> Iterator[object]:
    while (event := next(events))[0] != "end_array":
        yield _Builder().build(event, events)


def _members(events: Iterator[Event]) -> Iterator[object]:
    document: dict[str, object] = {}
    builder, is_wrapper = _Builder(), False
    while (key := next(events))[0] != "end_map":
        event = next(events)
        if key[1] in _WRAPPERS and event[0] == "start_array" and not document.keys() & {"role", "zhiji_export"}:
            is_wrapper = True
            yield from _elements(events)
        elif isinstance(value := builder.build(event, events, key[1]), Unusable):
            raise TooLargeError(value.reason)
        else:
            document[key[1]] = value
    if not is_wrapper:
        yield document


class _Builder:
    """Builds values until together they pass the limits on one item, and then only reads past them."""

    def __init__(self) -> None:
        self._tokens = self._characters = 0

    def build(self, first: Event, events: Iterator[Event], key: str = "") -> object:
        root: list[object] = []
        open_values: list[Any] = [root]
        self._characters += len(key)
        for event, value in chain([first], events):
            self._tokens += 1
            if event == "map_key":
                key = sys.intern(value)
                self._characters += len(key)
            elif event in ("end_map", "end_array"):
                open_values.pop()
            else:
                self._add(open_values, key, event, value)
            if len(open_values) == 1:
                return root[0]
            if self._tokens > MAX_ITEM_TOKENS or self._characters > MAX_ITEM_CHARACTERS:
                root.clear()
                return _pass_over(events, len(open_values) - 1, "large")
            if len(open_values) > MAX_DEPTH:
                return _pass_over(events, len(open_values) - 1, "deep")
        raise AssertionError("The parser reports a document that ends early.")

    def _add(self, open_values: list[Any], key: str, event: str, value: Any) -> None:
        parent = open_values[-1]
        if event == "string":
            self._characters += len(value)
        elif event in ("start_map", "start_array"):
            value = {} if event == "start_map" else []
            open_values.append(value)
        elif isinstance(value, Decimal):
            value = float(value)
        if isinstance(parent, dict):
            parent[key] = value
        else:
            parent.append(value)


def _pass_over(events: Iterator[Event], depth: int, fault: str) -> Unusable:
    reason = (
        f"An item is too {fault}. The limits are {MAX_ITEM_CHARACTERS:,} characters, "
        f"{MAX_ITEM_TOKENS:,} JSON tokens and {MAX_DEPTH} levels."
    )
    while depth:
        event = next(events)[0]
        depth += event.startswith("start_") - event.startswith("end_")
        if depth > MAX_DEPTH**2:
            raise TooLargeError(reason)
    return Unusable(reason)
