"""Finds date expressions and reads their words as numbers, by the files in data/dates."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

from zhiji.resources import Resources
from zhiji.text.cued import CuedPatterns
from zhiji.text.dates.calendars import Part, Unit
from zhiji.text.numbers import any_of, read_number
from zhiji.text.spelling import Span

Form = Literal["calendar", "birthday", "period", "weekday", "ago", "ahead", "past", "coming", "nothing"]

_PLACEHOLDER = re.compile(r"<<(\w+)>>")


@dataclass(frozen=True, slots=True)
class Festival:
    month: int = 1
    day: int = 1
    lunar: bool = False
    weekday: int | None = None
    term: str | None = None
    easter: bool = False


@dataclass(frozen=True, slots=True)
class Expression:
    """The groups of one match, as values. `shift` counts periods from now, and `years` years."""

    form: Form
    span: Span
    year: int | None = None
    years: int | None = None
    month: int | None = None
    day: int | None = None
    until: int | None = None
    weekday: int | None = None
    shift: int | None = None
    count: float = 1
    unit: Unit = "day"
    part: Part | None = None
    season: tuple[int, int] | None = None
    festival: Festival | None = None
    days: tuple[int, int] | None = None
    lunar: bool = False


@dataclass(frozen=True, slots=True)
class _Rule:
    form: Form
    cues: list[str]
    pattern: str


@dataclass(frozen=True, slots=True)
class _Words:
    number: dict[str, int] = field(default_factory=dict)
    count: dict[str, float] = field(default_factory=dict)
    month: dict[str, int] = field(default_factory=dict)
    weekday: dict[str, int] = field(default_factory=dict)
    shift: dict[str, int] = field(default_factory=dict)
    years: dict[str, int] = field(default_factory=dict)
    unit: dict[str, Unit] = field(default_factory=dict)
    part: dict[str, Part] = field(default_factory=dict)
    season: dict[str, tuple[int, int]] = field(default_factory=dict)
    days: dict[str, tuple[int, int]] = field(default_factory=dict)
    festival: dict[str, Festival] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class _Language:
    rules: list[_Rule]
    words: _Words = field(default_factory=_Words)
    pieces: dict[str, str] = field(default_factory=dict)
    lunar: str = "(?!)"
    through: str = "(?!)"
    since: str = "(?!)"

    def table(self, name: str) -> Mapping[str, Any]:
        return getattr(self.words, name, {})

    def expand(self, pattern: str) -> str:
        return _PLACEHOLDER.sub(lambda found: f"(?:{self._piece(found[1])})", pattern)

    def _piece(self, name: str) -> str:
        return self.expand(self.pieces[name]) if name in self.pieces else any_of(self.table(name))

    def cues(self, rule: _Rule) -> Iterator[str]:
        for cue in rule.cues:
            table = _PLACEHOLDER.fullmatch(cue)
            yield from self.table(table[1]) if table else [cue]


def _expression(match: re.Match[str], form: Form, language: _Language) -> Expression:
    values: dict[str, Any] = {}
    for group, text in match.groupdict().items():
        if text is None:
            continue
        name = group.rstrip("_")  # A pattern cannot use one name twice.
        if name == "lunar":
            values[name] = True
        else:
            known = language.table(name).get(text)
            values[name] = read_number(language.words.number, text) if known is None else known
    return Expression(form, Span(*match.span()), **values)


class DateWords:
    def __init__(self, languages: list[_Language]) -> None:
        self._rules = CuedPatterns(
            (one.cues(rule), one.expand(rule.pattern), (rule.form, one)) for one in languages for rule in one.rules
        )
        self.lunar = "|".join(one.lunar for one in languages)
        self.through = "|".join(one.through for one in languages)
        self.since = "(?:{})\\Z".format("|".join(one.since for one in languages))

    def expressions(self, folded: str, *, birthday: bool = False) -> Iterator[Expression]:
        """In order. Of two that overlap, the earlier wins, and then the longer."""
        found = [(match, *rule) for match, rule in self._rules.matches(folded) if birthday or rule[0] != "birthday"]
        cursor = 0
        for match, form, language in sorted(found, key=lambda one: (one[0].start(), -one[0].end())):
            if match.start() >= cursor:
                cursor = match.end()
                if form != "nothing":
                    yield _expression(match, form, language)


@cache
def date_words(resources: Resources) -> DateWords:
    return DateWords(list(resources.load_all("dates", _Language).values()))
