"""Patterns that are compiled and run only when one of their keywords is in the text."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

from ahocorasick_rs import AhoCorasick

from zhiji.text.patterns import compiled

T = TypeVar("T")


class CuedPatterns(Generic[T]):
    def __init__(self, rules: Iterable[tuple[Iterable[str], str, T]]) -> None:
        """Each rule is its keywords, its pattern, and what to hand back with a match."""
        self._rules: list[tuple[str, T]] = []
        by_cue = defaultdict(list)
        for index, (cues, pattern, meaning) in enumerate(rules):
            self._rules.append((pattern, meaning))
            for cue in cues:
                by_cue[cue].append(index)
        self._cues = AhoCorasick(list(by_cue))
        self._cued = list(by_cue.values())

    def matches(self, folded: str) -> Iterator[tuple[re.Match[str], T]]:
        found = {cue for cue, _, _ in self._cues.find_matches_as_indexes(folded, overlapping=True)}
        for index in sorted({index for cue in found for index in self._cued[cue]}):
            pattern, meaning = self._rules[index]
            for match in compiled(pattern).finditer(folded):
                yield match, meaning
