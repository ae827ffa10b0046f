"""Trims, checks and normalises the words that a rule captured."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

from zhiji.errors import InvalidInputError
from zhiji.reader.facts.clauses import Clause
from zhiji.reader.facts.grammar import Grammar, Shape
from zhiji.resources import Resources
from zhiji.text.dates import read_birthday
from zhiji.text.numbers import read_number
from zhiji.text.spelling import Span
from zhiji.text.zones import parse_zone

OLDEST_AGE = 115
LONGEST_ITEM_WORDS = 3
LONGEST_ITEM_CHARACTERS = 24

_ANY_SHAPE = Shape()
_TRIMMED = re.compile(r"[^\s,:\-](?:.*[^\s,:\-])?")
_ZONE = re.compile(r"(?:utc|gmt) ?[+-] ?\d[\d:]*|[a-z]+/[a-z_/]+")


@dataclass(frozen=True, slots=True)
class Value:
    """`span` indexes the clause. `doubtful` marks a figure of speech: "allergic to Mondays"."""

    text: str
    span: Span
    doubtful: bool = False


@dataclass(frozen=True, slots=True)
class ValueReader:
    resources: Resources
    today: date

    def read(self, clause: Clause, span: Span, shape_name: str) -> list[Value]:
        """The values in `span`: none when the words do not fit the shape, several for a list."""
        grammar = clause.grammar
        shape = grammar.file.shapes.get(shape_name, _ANY_SHAPE)
        trimmed = trim(clause, span, shape.until)
        if trimmed is None or grammar["vague"].match(clause.folded, *trimmed):
            return []
        if shape.unless and grammar.pattern(shape.unless).search(clause.folded):
            return []
        spans = _items(clause, trimmed) if shape.items else [trimmed]
        return [value for item in spans if (value := self._check(clause, item, shape))]

    def _check(self, clause: Clause, span: Span, shape: Shape) -> Value | None:
        grammar, folded = clause.grammar, clause.folded[span.start : span.end]
        if len(folded) > shape.longest or (shape.must and not grammar.pattern(shape.must).fullmatch(folded)):
            return None
        if shape.never and grammar.pattern(shape.never).search(folded):
            return None
        typed = clause.text[span.start : span.end]
        text = self._normalise(shape.form, grammar, folded, typed) if shape.form else typed
        doubtful = bool(shape.doubtful and grammar.pattern(shape.doubtful).search(folded))
        return Value(text, span, doubtful) if text else None

    def _normalise(self, form: str, grammar: Grammar, folded: str, typed: str) -> str | None:
        forms: dict[str, Callable[[], str | None]] = {
            "age": lambda: _age(grammar, folded),
            "birthday": lambda: read_birthday(self.resources, folded, self.today),
            "name": lambda: typed if is_name(grammar, folded, typed) else None,
            "proper": lambda: None if typed.islower() else typed,
            "timezone": lambda: _zone(grammar, folded),
        }
        if form not in forms:
            raise InvalidInputError(f"facts/{grammar.language}.toml uses the form {form!r}; choose from {[*forms]}")
        return forms[form]()


def trim(clause: Clause, span: Span, until: str | None = None) -> Span | None:
    """Drops what follows the value, then the particles and punctuation around it."""
    start, end = span
    for source in (until, "{trailer}"):
        if source and (stop := clause.grammar.pattern(source).search(clause.folded, start + 1, end)):
            end = stop.start()
    kept = _TRIMMED.search(clause.folded, start, end)
    return Span(*kept.span()) if kept else None


def is_name(grammar: Grammar, folded: str, typed: str) -> bool:
    """Whether words that nothing announces as a name look like one: by their capital, or as a common name."""
    if grammar["not_name"].match(folded):
        return False
    return typed.istitle() or bool(grammar["common_name"].fullmatch(folded))


def _items(clause: Clause, span: Span) -> list[Span]:
    """Splits "nuts, eggs and soy", so that one item can later be withdrawn alone. A longer phrase stays whole."""
    gaps = [gap.span() for gap in clause.grammar["list_gap"].finditer(clause.folded, *span)]
    if not gaps or clause.grammar["fixed_pair"].search(clause.folded, *span):
        return [span]
    edges = [span.start, *(edge for gap in gaps for edge in gap), span.end]
    items = [Span(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True)]
    words = [clause.folded[start:end] for start, end in items]
    short = all(0 < len(item) <= LONGEST_ITEM_CHARACTERS and item.count(" ") < LONGEST_ITEM_WORDS for item in words)
    return items if short else [span]


def _age(grammar: Grammar, folded: str) -> str | None:
    years = read_number(grammar.file.numbers, folded)
    return str(years) if 0 < years <= OLDEST_AGE else None


def _zone(grammar: Grammar, folded: str) -> str | None:
    if written := _ZONE.search(folded):
        name = written[0].replace(" ", "")
    else:
        name = next((zone for zone, says in grammar.file.zones.items() if grammar.pattern(says).match(folded)), "")
    try:
        return str(parse_zone(name))
    except InvalidInputError:
        return None
