"""Finds passwords, keys, card numbers and id numbers, so that they are never stored."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import accumulate

from ahocorasick_rs import AhoCorasick, MatchKind

from zhiji.resources import Resources
from zhiji.understand.patterns import Phrasebook, found, kept
from zhiji.understand.text import Span, fold, sentences

MASK = "[secret]"
_LONG_NUMBER = re.compile(r"\d(?:[ .-]?\d){7}")
_DIGIT_GROUP = re.compile(r"\d+")
_CARD_LENGTHS = range(14, 20)
_MOST_CARD_GROUPS = 5
_ID_WEIGHTS = [pow(2, power, 11) for power in range(17, -1, -1)]
# Shorter secrets, and plain words, also occur by chance.
_DISTINCTIVE = re.compile(r"(?=.*[^a-z\s]).{6,200}", re.IGNORECASE)
_BARE_SECRET = re.compile(r"(?=.*[\d_@#$%^&*+=-])[!-~]{4,100}")
_WORD = re.compile(r"[a-z\d](?:[!#-&*+\-./=?@^_~]{0,8}[a-z\d])*+")
_SIGN = re.compile(r"[\d_@#$%^&*+=]")
_SHORTEST = 4
_QUESTION_CHARACTERS = 300


@dataclass(frozen=True, slots=True)
class _File:
    cues: list[str]
    patterns: dict[str, str]


class _Finder:
    def __init__(self, resources: Resources) -> None:
        files = resources.load_all("secrets", _File)
        self._books = {name: Phrasebook(f"secrets/{name}.toml", file.patterns) for name, file in files.items()}
        self._owners = [name for name, file in files.items() for _ in file.cues]
        self._cues = AhoCorasick([cue for file in files.values() for cue in file.cues])

    def books_for(self, text: str) -> list[Phrasebook]:
        """Most messages end here, before the cost of folding them."""
        plain = unicodedata.normalize("NFKC", text).lower()
        names = {self._owners[cue] for cue, _, _ in self._cues.find_matches_as_indexes(plain, overlapping=True)}
        if _LONG_NUMBER.search(plain):
            names.add("numbers")
        return [self._books[name] for name in names]


_finder = cache(_Finder)


def find_secrets(resources: Resources, text: str) -> list[Span]:
    """In order and without overlaps. A secret that is told once is also found where the text repeats it."""
    text = text.encode(errors="replace").decode()  # Half an emoji becomes one "?", so the spans still fit.
    books = _finder(resources).books_for(text)
    if not books:
        return []
    folded = fold(text)
    spans = [span for book in books for span in _matches(book, folded) if not _touches_mask(folded, span)]
    return _merged([*spans, *_repeats(folded, spans)])


def mask_secrets(resources: Resources, text: str) -> str:
    return masked(text, find_secrets(resources, text))


def mask_lookalikes(text: str) -> str:
    """For a reply to a secret that is no longer known: every word or number that could be its echo."""
    words = _WORD.finditer(fold(text))
    return masked(text, [Span(*word.span()) for word in words if len(word[0]) >= _SHORTEST and _SIGN.search(word[0])])


def masked(text: str, spans: list[Span]) -> str:
    pieces, position = [], 0
    for start, end in spans:
        pieces += [text[position:start], MASK]
        position = end
    return "".join(pieces) + text[position:]


def asks_for_secret(resources: Resources, reply: str) -> bool:
    """Whether a reply ends by asking about a password or a code, so that a bare answer may be one."""
    ending = reply[-_QUESTION_CHARACTERS:].encode(errors="replace").decode()
    books, folded = _finder(resources).books_for(ending), fold(ending)
    questions = [folded[start:end] for start, end in sentences(folded) if folded[end - 1] == "?"] if books else []
    return any(found(books, name, question) for name in ("password", "code") for question in questions)


def is_bare_secret(text: str) -> bool:
    return _BARE_SECRET.fullmatch(fold(text[:_QUESTION_CHARACTERS])) is not None


def _touches_mask(folded: str, span: Span) -> bool:
    return MASK in folded[max(0, span.start - len(MASK)) : span.end + len(MASK)]


def _matches(book: Phrasebook, folded: str) -> Iterator[Span]:
    for name in book.names("secret"):
        yield from map(kept, book[name].finditer(folded))
    for name, checked in _CHECKED.items():
        for match in book[name].finditer(folded):
            yield from checked(match)


def _cards(run: re.Match[str]) -> Iterator[Span]:
    """A card may be followed by its expiry date or another card, so try each stretch of whole groups of digits."""
    groups = list(_DIGIT_GROUP.finditer(run.string, *run.span()))
    first = 0
    while first < len(groups):
        stretches = enumerate(accumulate(group[0] for group in groups[first : first + _MOST_CARD_GROUPS]), first)
        last = max((index for index, digits in stretches if _is_card(digits)), default=None)
        if last is None:
            return
        yield Span(groups[first].start(), groups[last].end())
        first = last + 1


def _is_card(digits: str) -> bool:
    doubled = (sum(divmod(int(digit) * (1 + place % 2), 10)) for place, digit in enumerate(reversed(digits)))
    return len(digits) in _CARD_LENGTHS and sum(doubled) % 10 == 0


def _resident_ids(match: re.Match[str]) -> Iterator[Span]:
    """ISO 7064 MOD 11-2, as on a Chinese resident identity card."""
    values = [10 if character == "x" else int(character) for character in match[0] if character.isalnum()]
    if sum(value * weight for value, weight in zip(values, _ID_WEIGHTS, strict=False)) % 11 == 1:
        yield Span(*match.span())


_CHECKED: dict[str, Callable[[re.Match[str]], Iterator[Span]]] = {"card": _cards, "resident_id": _resident_ids}


def _repeats(folded: str, spans: list[Span]) -> list[Span]:
    told = {folded[start:end] for start, end in spans if _DISTINCTIVE.fullmatch(folded, start, end)}
    if not told:
        return []
    matches = AhoCorasick(list(told), matchkind=MatchKind.LeftmostLongest).find_matches_as_indexes(folded)
    return [Span(start, end) for _, start, end in matches if not _inside_number(folded, start, end)]


def _inside_number(folded: str, start: int, end: int) -> bool:
    return folded[start - 1 : start].isdigit() or folded[end : end + 1].isdigit()


def _merged(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for span in sorted(spans):
        if merged and span.start <= merged[-1].end:
            merged[-1] = Span(merged[-1].start, max(merged[-1].end, span.end))
        else:
            merged.append(span)
    return merged
