"""Finds passwords, keys, card numbers and id numbers, so that they are never stored."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import accumulate

from ahocorasick_rs import AhoCorasick, MatchKind

from zhiji.resources import Resources
from zhiji.text.patterns import Phrasebook, fits, found, kept
from zhiji.text.spelling import Span, fold, sentences

MASK = "[secret]"
_LONG_NUMBER = re.compile(r"\d(?:[ .-]?\d){7}")
_DIGIT_GROUP = re.compile(r"\d+")
_CARD_LENGTHS = range(14, 20)
_MOST_CARD_GROUPS = 5
_ID_WEIGHTS = [pow(2, power, 11) for power in range(17, -1, -1)]
_CARD_GROUPINGS = {(4, 4, 4, 4), (4, 4, 4, 4, 3), (4, 6, 5), (4, 6, 4), (4, 4, 4, 3), (6, 13)}
_LABEL_CHARACTERS = 50
_EMPHASIS = re.compile(
    r"(?<![!-'*-~])(\*{1,3}|__?)([^\s*_](?:[^*\n]{0,80}?[^\s*_])?)\1(?:(?<=:\*\*)|(?![\w*]))", re.ASCII
)
_TOKEN_CHARACTER = re.compile(r"[a-z\d]")
_MORE_OF_A_NUMBER = re.compile(r"\d[.,]\d")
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
        self.books = {name: Phrasebook(f"secrets/{name}.toml", file.patterns) for name, file in files.items()}
        self._owners = [name for name, file in files.items() for _ in file.cues]
        self._cues = AhoCorasick([cue for file in files.values() for cue in file.cues])

    def books_for(self, text: str) -> list[Phrasebook]:
        """Most messages end here, before the cost of folding them."""
        plain = unicodedata.normalize("NFKC", text).lower()
        names = {self._owners[cue] for cue, _, _ in self._cues.find_matches_as_indexes(plain, overlapping=True)}
        if _LONG_NUMBER.search(plain):
            names.add("numbers")
        return [self.books[name] for name in names]


_finder = cache(_Finder)


def find_secrets(resources: Resources, text: str) -> list[Span]:
    """In order and without overlaps. A secret that is told once is also found where the text repeats it."""
    text = text.encode(errors="replace").decode()  # Half an emoji becomes one "?", so the spans still fit.
    books = _finder(resources).books_for(text)
    if not books:
        return []
    folded = _without_emphasis(fold(text))
    spans = [span for book in books for span in _matches(book, folded) if not _touches_mask(folded, span)]
    told = [folded[start:end] for start, end in spans if end - start >= _SHORTEST]
    return _merged([*spans, *_whole_tokens(folded, told)])


def mask_secrets(resources: Resources, text: str) -> str:
    return masked(text, find_secrets(resources, text))


def mask_echoes(text: str, secrets: list[str]) -> str:
    if not secrets:
        return text
    text_folded, *told = (fold(one.encode(errors="replace").decode()) for one in (text, *secrets))
    return masked(text, _merged(_whole_tokens(text_folded, told)))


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


def find_answer(resources: Resources, reply: str, text: str) -> Span | None:
    """The secret in a bare answer to a reply that ends by asking about one. A plain word needs a plain request."""
    ending = reply[-_QUESTION_CHARACTERS:].encode(errors="replace").decode()
    if len(text) > _QUESTION_CHARACTERS or not (books := _finder(resources).books_for(ending)):
        return None
    asked, folded = _without_emphasis(fold(ending)), fold(text)
    questions = [asked[start:end] for start, end in sentences(asked) if asked[end - 1] == "?"]
    if found(books, "request", asked):
        shapes = ["bare_token", "bare_word"]
    elif any(found(books, name, question) for name in ("password", "code") for question in questions):
        shapes = ["bare_token"]
    else:
        return None
    every_book = _finder(resources).books.values()  # People do not always answer in the language of the question.
    answers = (book[shape].fullmatch(folded) for shape in shapes for book in every_book)
    return next((kept(answer) for answer in answers if answer and MASK not in folded), None)


def _without_emphasis(folded: str) -> str:
    """Markdown's marks become spaces, so that every position stays."""
    return _EMPHASIS.sub(lambda match: match[2].center(len(match[0])), folded)


def _touches_mask(folded: str, span: Span) -> bool:
    return MASK in folded[max(0, span.start - len(MASK)) : span.end + len(MASK)]


def _matches(book: Phrasebook, folded: str) -> Iterator[Span]:
    for name in book.names("secret"):
        yield from map(kept, book[name].finditer(folded))
    for name, checked in _CHECKED.items():
        for match in book[name].finditer(folded):
            if not book["other_number"].search(_label(match)):
                yield from checked(book, match)


def _label(number: re.Match[str]) -> str:
    return number.string[max(0, number.start() - _LABEL_CHARACTERS) : number.start()]


def _cards(book: Phrasebook, run: re.Match[str]) -> list[Span]:
    """One number in ten passes the checksum, so unless it is called a card, the whole run must look like cards."""
    cards = list(_checked_stretches(run))
    if not cards or book["card_name"].search(_label(run)):
        return cards
    is_whole = fits([book], "after_card", run.string[cards[-1].end : run.end()])
    return cards if is_whole and all(_looks_like_card(book, run.string[start:end]) for start, end in cards) else []


def _looks_like_card(book: Phrasebook, number: str) -> bool:
    groups = _DIGIT_GROUP.findall(number)
    is_grouped = tuple(map(len, groups)) in _CARD_GROUPINGS and not all(group.endswith("0") for group in groups)
    return (len(groups) == 1 or is_grouped) and fits([book], "issued", "".join(groups))


def _checked_stretches(run: re.Match[str]) -> Iterator[Span]:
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


def _resident_ids(_: Phrasebook, match: re.Match[str]) -> Iterator[Span]:
    """ISO 7064 MOD 11-2, as on a Chinese resident identity card."""
    values = [10 if character == "x" else int(character) for character in match[0] if character.isalnum()]
    if sum(value * weight for value, weight in zip(values, _ID_WEIGHTS, strict=False)) % 11 == 1:
        yield Span(*match.span())


_CHECKED: dict[str, Callable[[Phrasebook, re.Match[str]], Iterable[Span]]] = {
    "card": _cards,
    "resident_id": _resident_ids,
}


def _whole_tokens(folded: str, told: list[str]) -> list[Span]:
    if not told:
        return []
    matches = AhoCorasick(list(set(told)), matchkind=MatchKind.LeftmostLongest).find_matches_as_indexes(folded)
    spans = [Span(start, end) for _, start, end in matches if not (_joins(folded, start) or _joins(folded, end))]
    return [span for span in spans if not folded.startswith(MASK, span.start - 1)]


def _joins(folded: str, place: int) -> bool:
    """Whether one word or number runs on across this place."""
    if place == 0:
        return False
    is_in_word = _TOKEN_CHARACTER.match(folded, place - 1) and _TOKEN_CHARACTER.match(folded, place)
    return bool(is_in_word or _MORE_OF_A_NUMBER.search(folded, max(0, place - 2), place + 2))


def _merged(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for span in sorted(spans):
        if merged and span.start <= merged[-1].end:
            merged[-1] = Span(merged[-1].start, max(merged[-1].end, span.end))
        else:
            merged.append(span)
    return merged
