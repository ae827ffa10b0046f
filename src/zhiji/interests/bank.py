"""The bank of topics, and which of them a text raises."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache, cached_property
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick, MatchKind

from zhiji.resources import Resources
from zhiji.text.patterns import compiled
from zhiji.text.spelling import Span, fold, mentions
from zhiji.types import Category

_FALLBACK_LANGUAGE = "en"
_LONGEST_ENDING = 3


class Form(StrEnum):
    OBSERVATION = "observation"
    HYPOTHETICAL = "hypothetical"
    CHOICE = "choice"
    KNOWN = "known"  # builds on something that they said
    ITEM = "item"  # cites a fresh item


class Style(StrEnum):
    DIRECT = "direct"
    STORY = "story"
    DEEP = "deep"
    LIGHT = "light"


class Opener(NamedTuple):
    form: Form
    style: Style
    angle: str  # empty when it has none
    text: str


class Scope(NamedTuple):
    key: str
    part: str | None  # None is the whole topic


@dataclass(frozen=True, slots=True)
class Topic:
    category: Category
    name: str
    words: str  # separated by commas
    openers: list[Opener]


@dataclass(frozen=True, slots=True)
class _Language:
    topics: dict[str, Topic]
    pastimes: dict[Category, dict[str, str]] = field(default_factory=dict)  # words alone, by key
    parts: dict[str, str] = field(default_factory=dict)  # the words of each, such as football within sport
    general: list[Opener] = field(default_factory=list)  # for any topic, with its {name}
    quoted: list[Opener] = field(default_factory=list)  # for one that is named in their words, which may be no noun
    angles: dict[str, str] = field(default_factory=dict)  # the pattern that shows each
    categories: dict[str, Category] = field(default_factory=dict)  # by the topic of a fact
    elsewhere: str = ""  # phrases in which a topic's word means something else


class Bank:
    def __init__(self, resources: Resources) -> None:
        self._languages = resources.load_all("topics", _Language)
        for language in self._languages.values():
            for category, pastimes in language.pastimes.items():
                for key, words in pastimes.items():
                    language.topics.setdefault(key, Topic(category, words.partition(",")[0], words, []))
        self.categories = {key: topic.category for one in self._languages.values() for key, topic in one.topics.items()}
        self._keys = {word: "" for one in self._languages.values() for word in split_words(one.elsewhere)}
        for language in self._languages.values():
            for key, topic in language.topics.items():
                self._keys |= dict.fromkeys(split_words(topic.words), key)
        parts = (pair for language in self._languages.values() for pair in language.parts.items())
        self._parts = {word: part for part, words in parts for word in split_words(words)}

    def topic(self, key: str, language: str) -> Topic | None:
        return self._spoken(language).topics.get(key)

    def general(self, language: str, *, quoted: bool = False) -> list[Opener]:
        spoken = self._spoken(language)
        return [*spoken.quoted, *(one for one in spoken.general if one.form == Form.ITEM)] if quoted else spoken.general

    def category_of(self, fact_topic: str) -> Category:
        return self._languages[_FALLBACK_LANGUAGE].categories.get(fact_topic, Category.LIFESTYLE)

    def named(self, name: str) -> str | None:
        """The topic with exactly this key or name, in any language."""
        return self._names.get(fold(name).strip())

    def raised_in(self, folded: str) -> dict[str, Span]:
        """Each topic with the place of its first word."""
        raised: dict[str, Span] = {}
        for word, span in self._words_in(folded):
            raised.setdefault(self._keys[word], span)
        return raised

    def meant_by(self, subject: str) -> set[Scope]:
        """What to leave alone for someone who avoids this folded subject."""
        return {Scope(key, None)} if (key := self.named(subject)) else self._scopes_in(subject)

    def covers(self, subject: str, folded: str) -> bool:
        """Whether a text touches on a subject. Football covers soccer and 足球, but not basketball."""
        meant = self.meant_by(subject)
        raised = self._scopes_in(folded) if meant else ()
        return mentions(folded, subject) or any(one in meant or Scope(one.key, None) in meant for one in raised)

    def angle_in(self, folded: str) -> str | None:
        """What draws them to a subject: finding hidden restaurants is discovery, more than it is food."""
        patterns = (pair for language in self._languages.values() for pair in language.angles.items())
        return next((angle for angle, pattern in patterns if compiled(pattern).search(folded)), None)

    def _scopes_in(self, folded: str) -> set[Scope]:
        return {Scope(self._keys[word], self._parts.get(word)) for word, _ in self._words_in(folded)}

    def _words_in(self, folded: str) -> Iterator[tuple[str, Span]]:
        for _, start, end in self._words.find_matches_as_indexes(folded):
            word = folded[start:end]
            if self._keys[word] and mentions(folded[max(0, start - 1) : end + _LONGEST_ENDING], word):
                yield word, Span(start, end)

    @cached_property
    def _words(self) -> AhoCorasick:
        return AhoCorasick(list(self._keys), matchkind=MatchKind.LeftmostLongest)

    @cached_property
    def _names(self) -> dict[str, str]:
        topics = [pair for language in self._languages.values() for pair in language.topics.items()]
        return {name: key for key, topic in topics for name in (key, fold(topic.name))}

    def _spoken(self, language: str) -> _Language:
        return self._languages.get(language) or self._languages[_FALLBACK_LANGUAGE]


def split_words(words: str) -> list[str]:
    return [word.strip() for word in words.split(",") if word.strip()]


@cache
def topic_bank(resources: Resources) -> Bank:
    return Bank(resources)
