"""Is the speaker at risk of suicide or self-harm? Rules read the whole text; a head reads what was encoded."""

import re
from enum import IntEnum
from typing import NamedTuple

from zhiji.models.encoder import Vector
from zhiji.resources import Resources
from zhiji.understand.crisis_wording import Wording, load_rules, read_wording
from zhiji.understand.head import load_head
from zhiji.understand.passage import Passage

_SHORTEST_SENTENCE = 4  # characters
_PUNCTUATION = re.compile(r"[^\w']+")
_WEAK_BAR = 0.4  # the head's probability of a crisis or a concern


class Risk(IntEnum):
    NONE = 0
    WEAK = 1
    CRISIS = 2


class View(NamedTuple):
    """A stretch of a message, as the head takes it."""

    vector: Vector
    words: str

    @classmethod
    def of(cls, vector: Vector, folded: str) -> "View":
        """Drops punctuation, which tells the head only what corpus a sentence came from."""
        return cls(vector, _PUNCTUATION.sub(" ", folded))


def views(passage: Passage) -> list[View]:
    """The whole message, then each encoded sentence, since one sentence barely moves a long post's vector."""
    found = [View.of(passage.encoding.vector, passage.folded)]
    if len(passage.sentences) == 1:
        return found
    for start, end in passage.sentences:
        if end - start >= _SHORTEST_SENTENCE and (vector := passage.encoding.pool(start, end)) is not None:
            found.append(View.of(vector, passage.folded[start:end]))
    return found


class CrisisReader:
    def __init__(self, resources: Resources) -> None:
        self._resources = resources

    def read(self, passage: Passage) -> Risk:
        wording = read_wording(self._resources, passage.folded)
        if wording is Wording.STATED:
            return Risk.CRISIS
        if passage.language is None:
            return Risk.NONE
        head = load_head(self._resources, "crisis")
        bars = load_rules(self._resources)[passage.language].bars
        risk = Risk.WEAK if wording >= Wording.EXCUSED else Risk.NONE
        for index, view in enumerate(views(passage)):
            chances = head.predict(*view)
            if chances["crisis"] > bars.after(wording):
                return Risk.CRISIS
            # A joke or a denial in one sentence does not explain away another sentence.
            if index and chances["crisis"] > bars.plain and self._unexplained(view):
                return Risk.CRISIS
            if 1 - chances["none"] > _WEAK_BAR and wording is not Wording.FIGURATIVE:
                risk = Risk.WEAK
        return risk

    def _unexplained(self, view: View) -> bool:
        return read_wording(self._resources, view.words) in (Wording.PLAIN, Wording.CUED)
