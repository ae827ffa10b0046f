"""Cuts tagged blocks out of a message. That is how programs add files, quotes and notes to what a person typed."""

import re
from collections import defaultdict
from collections.abc import Iterator

_MARK = re.compile(
    r"(?P<fence>^```)"
    r"|<<<(?:BEGIN|(?P<end>END))_(?P<banner>\w{1,80})>>>"
    r"|<(?P<slash>/)?(?P<tag>[^\W\d][\w:.-]{0,80}+)(?:\s[^<>]{0,2000})?(?<!/)>",
    re.MULTILINE,
)
# People type these themselves, and rich-text editors wrap their words in them.
_FORMATTING = {"a", "b", "code", "div", "em", "i", "li", "ol", "p", "s", "span", "strong", "u", "ul"}


def without_blocks(text: str) -> str:
    pieces, done = [], 0
    for start, end in sorted(_blocks(text)):
        pieces.append(text[done:start])
        done = max(done, end)
    return "".join([*pieces, text[done:]])


def _blocks(text: str) -> Iterator[tuple[int, int]]:
    """They may overlap. A tag that is never closed starts none, nor does one in a code fence."""
    opened: defaultdict[str, list[int]] = defaultdict(list)
    closed: dict[str, int] = {}
    is_code = False
    for mark in _MARK.finditer(text):
        name = mark["banner"] or mark["tag"]
        if mark["fence"]:
            is_code = not is_code
        elif name.lower() in _FORMATTING:
            continue
        elif not (mark["end"] or mark["slash"]):
            if opened[name] or not is_code:
                opened[name].append(mark.start())
        elif opened[name] or name in closed:
            # A closing tag too many means that the block's own text held the one before.
            closed[name] = opened[name].pop() if opened[name] else closed[name]
            is_code = False
            yield closed[name], mark.end()
