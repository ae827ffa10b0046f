"""One spelling for matching, and the language and sentences of a text."""

import re
import unicodedata
from functools import cache
from typing import NamedTuple

import opencc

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
def _simplifier() -> opencc.OpenCC:
    return opencc.OpenCC("t2s")


def _simplify(run: re.Match[str]) -> str:
    simplified = _PARTICLE_ZHE.sub("着", _simplifier().convert(run[0]))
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


def sentences(folded: str) -> list[Span]:
    return [Span(*match.span()) for match in _SENTENCE.finditer(folded)]
