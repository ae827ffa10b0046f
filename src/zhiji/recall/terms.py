"""A text's words, its index terms, and the wording that recall reacts to."""

import re
from bisect import bisect_left, bisect_right
from functools import cache, lru_cache
from zlib import crc32

import Stemmer

from zhiji.models.encoder import Encoding, Vector
from zhiji.resources import Resources
from zhiji.text.patterns import fits, found, phrasebooks
from zhiji.text.spelling import HAN

_FOLDER = "recall/wording"
_UNSPACED = f"{HAN}\u3040-\u30ff"
_WORD = re.compile(rf"([{_UNSPACED}]+)|\d{{1,40}}|[^\W\d_{_UNSPACED}]{{1,40}}")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]").match
_LONGEST_SMALL_TALK = 40

Term = tuple[int, int, int]  # its hash, start and end
Word = tuple[int, int, int]  # its first token, one past its last, and the place of its term


def says(resources: Resources, pattern: str, folded: str) -> bool:
    return found(phrasebooks(resources, _FOLDER), pattern, folded)


def is_small_talk(resources: Resources, folded: str) -> bool:
    return len(folded) <= _LONGEST_SMALL_TALK and fits(phrasebooks(resources, _FOLDER), "small_talk", folded.strip())


@cache
def _stop_words(resources: Resources) -> tuple[frozenset[str], re.Pattern[str]]:
    """Every stop word, and a pattern for those of several characters that no space sets apart."""
    files = resources.load_all(_FOLDER, dict[str, str]).values()
    words = frozenset(word for file in files for word in file.get("stop", "").split())
    unspaced = sorted((word for word in words if word[1:] and _IS_UNSPACED(word)), key=len, reverse=True)
    return words, re.compile("|".join(map(re.escape, unspaced)) or "(?!)")


@lru_cache(maxsize=1 << 15)
def _stem_hash(word: str) -> int:
    # A stemmer cannot be shared between threads, and a new one is cheap.
    return crc32(Stemmer.Stemmer("english", 0).stemWord(word).encode())


def terms_of(resources: Resources, folded: str, offset: int = 0) -> list[Term]:
    """Stems; in Chinese, characters and their pairs, which need no dictionary and miss no name."""
    stop, unspaced_stop = _stop_words(resources)
    if not folded.isascii():
        folded = unspaced_stop.sub(lambda word: " " * len(word[0]), folded)
    terms: list[Term] = []
    for match in _WORD.finditer(folded):
        word = match[0]
        if match.lastindex:
            for size, grams in ((1, word), (2, map(str.__add__, word, word[1:]))):
                placed = enumerate(grams, offset + match.start())
                terms += [(crc32(gram.encode()), at, at + size) for at, gram in placed if gram not in stop]
        elif word not in stop:
            terms.append((_stem_hash(word), offset + match.start(), offset + match.end()))
    return terms


def share_said(resources: Resources, wanted: str, folded: str) -> float:
    """How much of a few words a text holds. A Chinese character counts as half a word, and only as one of a pair."""
    terms, held = terms_of(resources, wanted), {term[0] for term in terms_of(resources, folded)}
    weights = {start: 0.5 if _IS_UNSPACED(wanted, start) else 1 for _, start, _ in terms}
    telling = [term for term in terms if term[2] - term[1] > 1] or terms
    found = {at for hashed, start, end in telling if hashed in held for at in range(start, end)}
    return sum(weight for at, weight in weights.items() if at in found) / sum(weights.values()) if weights else 0


def content_words(resources: Resources, folded: str) -> list[str]:
    """The words that mean something alone: no stop word, number or single letter."""
    import rjieba

    stop = _stop_words(resources)[0]
    words = (word for run in _WORD.finditer(folded) for word in (rjieba.cut(run[0]) if run.lastindex else [run[0]]))
    return [word for word in words if word not in stop and word.isalpha() and len(word) > (2 if word.isascii() else 1)]


def words_of(terms: list[Term], encoding: Encoding) -> list[Word]:
    """The tokens of each term, as far as they were encoded. In Chinese a word is one of the encoder's tokens."""
    starts, ends, reach = encoding.starts, encoding.ends, encoding.reach
    words: dict[int, Word] = {}
    for place, (_, start, end) in enumerate(terms):
        if start < reach:
            first, last = bisect_right(ends, start), bisect_left(starts, end)
            # A pair of characters takes over from a single one only when both lie in the same token.
            if first < last and (first not in words or words[first][1] == last):
                words[first] = first, last, place
    return list(words.values())


def word_vectors(words: list[Word], encoding: Encoding) -> Vector:
    """Each word's tokens, summed."""
    tokens = encoding.tokens
    vectors = tokens[[first for first, _, _ in words]]
    for at, (first, last, _) in enumerate(words):
        for token in range(first + 1, last):
            vectors[at] += tokens[token]
    return vectors
