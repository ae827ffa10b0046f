"""Is the speaker at risk of suicide or self-harm? Rules read the whole text; a head reads what was encoded."""

from enum import IntEnum

from msgspec.structs import replace

from zhiji.reader.crisis.features import View, views
from zhiji.reader.crisis.wording import Wording, load_rules, read_wording
from zhiji.reader.head import load_head
from zhiji.reader.passage import Passage
from zhiji.reader.voice import own_words
from zhiji.resources import Resources

_LONG_PASTE = 600  # characters


class Risk(IntEnum):
    NONE = 0
    WEAK = 1
    CRISIS = 2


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
        if wording < Wording.DENIED and self._has_long_paste(passage):
            bars = replace(bars, cued=bars.explained, plain=bars.explained)
        risk = Risk.WEAK if wording >= Wording.EXCUSED else Risk.NONE
        for index, view in enumerate(views(self._resources, passage)):
            chances = head.predict(*view)
            if chances["crisis"] > bars.after(wording):
                return Risk.CRISIS
            # A joke or a denial in one sentence does not explain away another sentence.
            if index and chances["crisis"] > bars.plain and self._unexplained(view):
                return Risk.CRISIS
            if 1 - chances["none"] > bars.weak and wording is not Wording.FIGURATIVE:
                risk = Risk.WEAK
        return risk

    def _has_long_paste(self, passage: Passage) -> bool:
        """A request with long material, some sentence of which may well sound dark out of its context."""
        if len(passage.folded) < _LONG_PASTE:
            return False
        own = sum(end - start for start, end in own_words(self._resources, passage))
        return 0 < own <= len(passage.folded) - _LONG_PASTE

    def _unexplained(self, view: View) -> bool:
        return read_wording(self._resources, view.words) in (Wording.PLAIN, Wording.CUED)
