"""The words of a text as numbers: stems in spaced scripts, characters and their pairs in Chinese."""

import re
from functools import cache, lru_cache
from zlib import crc32

import msgspec
import Stemmer

from zhiji.resources import Resources
from zhiji.understand.text import HAN

_UNSPACED = f"{HAN}\u3040-\u30ff"
_WORD = re.compile(rf"([{_UNSPACED}]+)|(\d+|[^\W\d_{_UNSPACED}]+)")


class _Words(msgspec.Struct, forbid_unknown_fields=True):
    stop: str = ""


@cache
def _stop_words(resources: Resources) -> frozenset[str]:
    return frozenset(
        word for words in resources.load_all("recall/words", _Words).values() for word in words.stop.split()
    )


@lru_cache(maxsize=1 << 15)
def _stem(word: str) -> str:
    # A stemmer cannot be shared between threads, and making one costs less than a lock's upkeep.
    return str(Stemmer.Stemmer("english", 0).stemWord(word))


def terms_of(resources: Resources, folded: str) -> list[int]:
    stop = _stop_words(resources)
    terms: list[str] = []
    for run, word in _WORD.findall(folded):
        if run:
            terms += [term for term in (*run, *map(str.__add__, run, run[1:])) if term not in stop]
        elif word not in stop:
            terms.append(_stem(word))
    return [crc32(term.encode()) for term in terms]
