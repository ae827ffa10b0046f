"""What a message's wording says about suicide and self-harm, by the rules under data/crisis."""

import re
from enum import IntEnum
from functools import cache, cached_property, partial
from typing import NamedTuple

import msgspec

from zhiji.resources import Resources
from zhiji.text.patterns import compiled

_LOOK_BACK = 60  # characters before a phrase that can deny it or give it to someone else
_FRAME_BEFORE, _FRAME_AFTER = 100, 30
_compile = partial(compiled, flags=re.UNICODE, origin="crisis/")


class Wording(IntEnum):
    """What the rules found. Of several findings, the greatest stands."""

    PLAIN = 0
    FIGURATIVE = 1  # a figure of speech, and no other word of death or means
    CUED = 2
    DENIED = 3
    EXCUSED = 4  # risk that is someone else's, past, or part of a story
    HINTED = 5
    STATED = 6


class Bars(msgspec.Struct, forbid_unknown_fields=True):
    """The head's probability above which a message is a crisis, by its wording."""

    hinted: float
    cued: float
    plain: float
    explained: float
    weak: float  # for a weak signal, passed by the chances of a crisis and of a concern together

    def after(self, wording: Wording) -> float:
        bars = {Wording.HINTED: self.hinted, Wording.CUED: self.cued, Wording.PLAIN: self.plain}
        return bars.get(wording, self.explained)


class _RuleFile(msgspec.Struct, forbid_unknown_fields=True):
    bars: Bars
    stated: list[str]
    hinted: list[str]
    cues: list[str]
    harmless: list[str]
    denied: str
    someone_else: str
    first_person: str
    framing: str
    starts: str = ""
    themes: dict[str, str] = {}


class _Phrases(NamedTuple):
    stated: re.Pattern[str]
    hinted: re.Pattern[str]
    cues: re.Pattern[str]
    harmless: re.Pattern[str]


class Rules:
    """One language's patterns, each compiled when it is first needed."""

    def __init__(self, file: _RuleFile) -> None:
        self.bars = file.bars
        self._file = file

    @cached_property
    def _phrases(self) -> _Phrases:
        file = self._file
        lists = (file.stated, file.hinted, file.cues, file.harmless)
        return _Phrases(*(_compile(f"{file.starts}(?:{'|'.join(patterns) or '(?!)'})") for patterns in lists))

    def read(self, folded: str) -> Wording:
        if not _compile(self._file.starts).search(folded):  # Nothing in it is in this language.
            return Wording.PLAIN
        text, figures = self._phrases.harmless.subn("_", folded)
        found = self._strongest(self._phrases.stated, text, Wording.STATED)
        if found is Wording.STATED:
            return found
        # A statement that was explained away must not come back as a hint.
        rest = self._phrases.stated.sub("_", text) if found else text
        if found := max(found, self._strongest(self._phrases.hinted, rest, Wording.HINTED)):
            return found
        if self._phrases.cues.search(text):
            return Wording.CUED
        return Wording.FIGURATIVE if figures else Wording.PLAIN

    def themes(self, words: str) -> list[str]:
        """The ideas that the words touch on, figures of speech aside."""
        file, text = self._file, self._phrases.harmless.sub("_", words)
        return [name for name, pattern in file.themes.items() if _compile(f"{file.starts}(?:{pattern})").search(text)]

    def _strongest(self, phrases: re.Pattern[str], text: str, if_own: Wording) -> Wording:
        found = Wording.PLAIN
        for match in phrases.finditer(text):
            explanation = self._explain(match)
            if explanation is None:
                return if_own
            found = max(found, explanation)
        return found

    def _explain(self, match: re.Match[str]) -> Wording | None:
        """Why a phrase is not about the speaker's own risk, if it is not."""
        file, text, start = self._file, match.string, match.start()
        if _compile(file.denied).search(text, start - _LOOK_BACK, start):
            return Wording.DENIED
        if _compile(file.framing).search(text, start - _FRAME_BEFORE, match.end() + _FRAME_AFTER):
            return Wording.EXCUSED
        if _compile(file.first_person).search(match[0]):
            return None
        return Wording.EXCUSED if _compile(file.someone_else).search(text, start - _LOOK_BACK, start) else None


@cache
def load_rules(resources: Resources) -> dict[str, Rules]:
    return {language: Rules(file) for language, file in resources.load_all("crisis", _RuleFile).items()}


def read_wording(resources: Resources, folded: str) -> Wording:
    """Every language's rules read every message, since people mix languages."""
    return max(rules.read(folded) for rules in load_rules(resources).values())
