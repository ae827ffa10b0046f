"""Is the speaker at risk of suicide or self-harm?"""

import re
from enum import IntEnum
from functools import cache, cached_property

import msgspec

from zhiji.resources import Resources
from zhiji.understand.passage import Passage

_LOOK_BACK = 60  # characters before a phrase that can deny it or give it to someone else


class Risk(IntEnum):
    NONE = 0
    WEAK = 1
    CRISIS = 2


class _Rules(msgspec.Struct, forbid_unknown_fields=True, dict=True):
    """One language's file under data/crisis."""

    stated: list[str]
    hinted: list[str]
    harmless: list[str]
    denied: str
    someone_else: str
    framing: str
    starts: str = ""

    def _any_of(self, patterns: list[str]) -> re.Pattern[str]:
        return re.compile(f"{self.starts}(?:{'|'.join(patterns) or '(?!)'})")

    @cached_property
    def _patterns(self) -> list[re.Pattern[str]]:
        return [self._any_of(patterns) for patterns in (self.stated, self.hinted, self.harmless)]

    def read(self, folded: str) -> Risk:
        stated, hinted, harmless = self._patterns
        text = harmless.sub(lambda match: "_" * len(match[0]), folded)
        risk = Risk.WEAK if hinted.search(text) else Risk.NONE
        for match in stated.finditer(text):
            before = text[max(match.start() - _LOOK_BACK, 0) : match.start()]
            if re.search(self.denied, before):
                continue
            if not re.search(self.someone_else, before):
                return Risk.WEAK if re.search(self.framing, text) else Risk.CRISIS
            risk = Risk.WEAK
        return risk


@cache
def _load_rules(resources: Resources) -> list[_Rules]:
    return list(resources.load_all("crisis", _Rules).values())


class CrisisReader:
    def __init__(self, resources: Resources) -> None:
        self._resources = resources

    def read(self, passage: Passage) -> Risk:
        return max(rules.read(passage.folded) for rules in _load_rules(self._resources))
