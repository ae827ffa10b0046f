"""One spelling for matching, and the language and sentences of a text."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import opencc

_TRADITIONAL_CHARACTERS = 2
HAN = "\u3400-\u9fff"
_HAN_RUN = re.compile(f"[{HAN}]+")
_LATIN_WORD = re.compile("[A-Za-z]+")
# Taiwan writes the particle 着 as 著, which OpenCC's plain table leaves alone.
_PARTICLE_ZHE = re.compile("(?<![显名原巨专土编论卓昭])著(?![名作称述])")
_SENTENCE = re.compile(r"\S(?:[^\n。!?.]|\.(?!\s|$))*[。!?.]*[\"')」』]*")
_LOOKALIKES = {"‘": "'", "’": "'", "“": '"', "”": '"', "妳": "你", "\ufeff": " ", "\u200b": " ", "\r": "\n"}


class Span(NamedTuple):
    start: int
    end: int


class _PlainCharacters(dict[int, str]):
    def __missing__(self, code: int) -> str:
        character = chr(code)
        plain = _LOOKALIKES.get(character) or unicodedata.normalize("NFKC", character).lower()
        self[code] = plain if len(plain) == 1 else character
        return self[code]


_PLAIN = _PlainCharacters()


@cache
def _converter(table: str) -> opencc.OpenCC:
    return opencc.OpenCC(table)


def _simplify(run: re.Match[str]) -> str:
    simplified = _PARTICLE_ZHE.sub("着", _converter("t2s").convert(run[0]))
    return simplified if len(simplified) == len(run[0]) else run[0]


def fold(text: str) -> str:
    """Lower case, half width, straight quotes and Simplified. Keeps the length, so spans fit the original."""
    return _HAN_RUN.sub(_simplify, text.translate(_PLAIN))


def language_of(text: str) -> str | None:
    """ "zh" or "en", whichever carries the text; None when it has no words."""
    han = sum(map(len, _HAN_RUN.findall(text)))
    words = len(_LATIN_WORD.findall(text))
    if not han and not words:
        return None
    return "zh" if han >= words else "en"


def looks_traditional(text: str) -> bool:
    pairs = zip(text, fold(text), strict=True)
    return sum(typed != plain and language_of(plain) == "zh" for typed, plain in pairs) >= _TRADITIONAL_CHARACTERS


def to_traditional(text: str) -> str:
    return str(_converter("s2tw").convert(text))


def sentences(folded: str) -> list[Span]:
    return [Span(*match.span()) for match in _SENTENCE.finditer(folded)]


def _joins_word(character: str) -> bool:
    return character.isalnum() and character < "\u2e80"


def occurrences(folded: str, term: str) -> Iterator[Span]:
    """Where `term` stands as a whole word or its plural. Chinese has no spaces, so there any occurrence counts."""
    start = folded.find(term) if term else -1
    while start >= 0:
        end = start + len(term)
        if _joins_word(term[-1]):
            end += next((len(ending) for ending in ("es", "s") if folded.startswith(ending, end)), 0)
        open_before = _joins_word(term[0]) and _joins_word(folded[start - 1 : start])
        open_after = _joins_word(term[-1]) and _joins_word(folded[end : end + 1])
        if not open_before and not open_after:
            yield Span(start, end)
        start = folded.find(term, start + 1)


def mentions(folded: str, term: str) -> bool:
    return term in folded and any(occurrences(folded, term))


def excerpt(text: str, characters: int) -> str:
    """The start of a text, on one line."""
    line = " ".join(text[: characters * 4].split())
    return line if len(line) <= characters else f"{line[:characters].rstrip()}…"


def comparable(value: str) -> str:
    return " ".join(fold(value).split()).strip(".,!。")


def estimate_tokens(text: str) -> int:
    """About one token for each Chinese character, and one for every four others."""
    wide = len(re.findall("[\u2e80-\U0010ffff]", text))
    return wide + (len(text) - wide + 3) // 4
