"""One language's file of data/facts/, and its patterns, each compiled when it is first needed."""

import re
from dataclasses import dataclass, field
from functools import cache

from zhiji.errors import InvalidInputError
from zhiji.resources import Resources
from zhiji.text.attributes import attributes, relationships
from zhiji.text.patterns import Phrasebook

_SLOT = re.compile(r"(?<!\?P)<([*?]|[a-z_]+)>")
_OPEN_SLOTS = {"*": ".+", "?": ".{1,48}?"}
_ENTRY_BREAK = re.compile(r", (?![?*+])|\n")


@dataclass(frozen=True, slots=True)
class Step:
    """Words that may stand before a predicate, and how they colour it."""

    says: str
    then: tuple[str, ...] = ()
    filler: bool = False
    denies: bool = False
    past: bool = False
    future: bool = False
    change: bool = False
    hedge: bool = False


@dataclass(frozen=True, slots=True)
class Rule:
    """A predicate that states one attribute. The fields are explained in docs/learning.md."""

    attribute: str
    says: tuple[str, ...]
    at: tuple[str, ...] = ("verb", "bare")
    after: tuple[str, ...] = ()
    value: str | None = None
    shape: str | None = None
    holds: bool = True
    change: bool = False
    ends: tuple[str, ...] = ()
    weak: bool = False
    sure: bool = False
    dated: bool = False
    only_on_change: bool = False
    refers_back: bool = False


@dataclass(frozen=True, slots=True)
class Shape:
    """What a value looks like: where it stops, what it must and must not be, and how it is normalised."""

    until: str | None = None
    must: str | None = None
    never: str | None = None
    unless: str | None = None
    doubtful: str | None = None
    form: str | None = None
    items: bool = False
    longest: int = 160


@dataclass(frozen=True, slots=True)
class Question:
    """Something the assistant may ask, and the attribute that a short answer gives."""

    attribute: str
    asks: str
    shape: str | None = None


@dataclass(frozen=True, slots=True)
class GrammarFile:
    edge: str
    words: dict[str, str]
    steps: list[Step]
    shapes: dict[str, Shape]
    rules: list[Rule]
    questions: list[Question]
    amendments: tuple[str, ...] = ()
    numbers: dict[str, int] = field(default_factory=dict)
    zones: dict[str, str] = field(default_factory=dict)
    drops_subjects: bool = False


class Grammar:
    def __init__(self, resources: Resources, language: str) -> None:
        self.language = language
        self.file = resources.load(f"facts/{language}.toml", GrammarFile)
        self.relatives = {
            word: key
            for key, relationship in relationships(resources).items()
            for word in getattr(relationship, language, ())
        }
        words = self.file.words | {"relative": ", ".join(self.relatives)}
        self._sources = {name: _as_lines(entries) for name, entries in words.items()}
        self._book = Phrasebook(f"facts/{language}.toml", self._sources)
        self.pattern = cache(self._compile)
        self._rules: dict[tuple[str, ...], list[tuple[Rule, str, str]]] = {}
        if unknown := {rule.attribute for rule in self.file.rules} - attributes(resources).keys():
            raise InvalidInputError(f"facts/{language}.toml uses attributes that do not exist: {sorted(unknown)}")

    def __getitem__(self, name: str) -> re.Pattern[str]:
        """A word class as a pattern. One that the file leaves out matches nothing."""
        return self.pattern(f"{{{name}}}") if name in self._sources else self._book[name]

    def rules_at(self, places: tuple[str, ...]) -> list[tuple[Rule, str, str]]:
        """The patterns that may match at these places in a clause, in order, each with a word that it needs."""
        if places not in self._rules:
            rules = [rule for rule in self.file.rules if not set(places).isdisjoint(rule.at)]
            self._rules[places] = [(rule, says, _needed_word(says)) for rule in rules for says in rule.says]
        return self._rules[places]

    def _compile(self, source: str) -> re.Pattern[str]:
        """A pattern written with {classes} and <slots>. It starts and ends at the edge of a word."""
        self._sources[source] = f"{self.file.edge}({_with_slots(source)}){self.file.edge}"
        return self._book[source]


def _with_slots(source: str) -> str:
    return _SLOT.sub(lambda slot: f"(?P<value>{_OPEN_SLOTS.get(slot[1], f'{{{slot[1]}}}')})", source)


def _as_lines(entries: str) -> str:
    """Longest first, so that 妈妈 is tried before 妈."""
    return _with_slots("\n".join(sorted(_ENTRY_BREAK.split(entries), key=len, reverse=True)))


_INNERMOST = re.compile(r"\\.|\[[^\]]*\]|\{[^}]*\}|<[*?a-z_]+>|\([^()]*\)")
_LITERAL = re.compile(r"\w+(?![?*])")


def _needed_word(source: str) -> str:
    """The longest word outside all brackets. Looking for it first saves compiling and running most patterns."""
    removed = 1
    while removed:
        source, removed = _INNERMOST.subn("#", source)
    return "" if "|" in source else max(_LITERAL.findall(source), key=len, default="")


@cache
def load_grammar(resources: Resources, language: str) -> Grammar:
    return Grammar(resources, language)
