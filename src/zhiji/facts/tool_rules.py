"""What a tool call suggests about the person, and why each rule did or did not fire."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Annotated, NamedTuple

import msgspec

from zhiji.errors import InvalidInputError, TooLargeError
from zhiji.resources import Resources
from zhiji.text.patterns import Phrasebook, found, phrasebooks
from zhiji.text.spelling import fold

MAX_DEPTH = 32
MAX_VALUES = 100_000
MAX_CHARACTERS = 1_000_000
MAX_NAME = 1_000
# How far from a keyword a negation or an exclusion can stand, and how many keywords of one text are weighed.
_REACH = 60
_MOST_MENTIONS = 200
_KIND = "kind."
_NAME_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[\W_]+")
_CLAUSE_BREAK = re.compile(r"[,;。!?\n]|\. ")


@dataclass(frozen=True, slots=True)
class Offer:
    id: str
    en: str
    zh: str


@dataclass(frozen=True, slots=True)
class Rule:
    id: str
    attribute: str
    value: str
    confidence: float  # when corroborated
    tool: str  # the kind of tool
    offer: Offer | None = None


@dataclass(frozen=True, slots=True)
class Verdict:
    """`keywords` are named as in the rule, so "nappies", "diapers" and 尿不湿 are one piece of evidence."""

    rule: Rule
    fired: bool
    reason: str
    keywords: tuple[str, ...] = ()
    quote: str = ""


@dataclass(frozen=True, slots=True)
class _RuleFile:
    tool: str
    attribute: str
    confidence: Annotated[float, msgspec.Meta(gt=0, le=1)]
    keywords: dict[str, dict[str, str]]  # piece of evidence -> language -> pattern
    value: str = "yes"
    unless: dict[str, dict[str, str]] = field(default_factory=dict)  # what else it would be -> language -> pattern
    offer: Offer | None = None


class _Text(NamedTuple):
    typed: str
    folded: str


class _Mention(NamedTuple):
    keyword: str
    quote: str
    objection: str | None


class _Matcher:
    def __init__(self, name: str, file: _RuleFile, words: list[Phrasebook]) -> None:
        self.rule = Rule(name, file.attribute, file.value, file.confidence, file.tool, file.offer)
        self._words = words
        self._keywords, self._unless = (
            Phrasebook(f"tool_rules/{name}.toml", {key: "\n".join(each.values()) for key, each in table.items()})
            for table in (file.keywords, file.unless)
        )

    def judge(self, texts: list[_Text]) -> Verdict:
        mentions = [mention for text in texts for mention in self._mentions(text)]
        if not mentions:
            return Verdict(self.rule, False, "No keyword of this rule is in the arguments.")
        standing = [mention for mention in mentions if not mention.objection]
        if not standing:
            return Verdict(self.rule, False, f"The keyword for {mentions[0].keyword} is {mentions[0].objection}.")
        keywords = tuple(dict.fromkeys(mention.keyword for mention in standing))
        reason = f"The arguments of a {self.rule.tool} tool mention {' and '.join(keywords)}."
        return Verdict(self.rule, True, reason, keywords, min((mention.quote for mention in standing), key=len))

    def _mentions(self, text: _Text) -> Iterator[_Mention]:
        """One stretch of text is one piece of evidence: 幼儿园学费 is not also school fees."""
        matches = [
            (match, name) for name in self._keywords.names() for match in self._keywords[name].finditer(text.folded)
        ]
        taken = 0
        for match, name in sorted(matches, key=lambda each: (each[0].start(), -each[0].end()))[:_MOST_MENTIONS]:
            start, end = match.span()
            if start >= taken:
                taken = end
                before = _CLAUSE_BREAK.split(text.folded[max(0, start - _REACH) : start])[-1]
                after = _CLAUSE_BREAK.split(text.folded[end : end + _REACH])[0]
                quote = text.typed[start - len(before) : end + len(after)].strip()
                yield _Mention(name, quote, self._objection(before, match[0], after))

    def _objection(self, before: str, keyword: str, after: str) -> str | None:
        if found(self._words, "negation_before", before) or found(self._words, "negation_after", after):
            return "negated"
        clause = before + keyword + after
        if found(self._words, "someone_else", clause):
            return "excluded: it is about someone else"
        meanings = (name for name in self._unless.names() if self._unless[name].search(clause))
        return next((f"excluded: it is about {meaning}" for meaning in meanings), None)


class ToolRules:
    def __init__(self, resources: Resources) -> None:
        self._words = phrasebooks(resources, "tool_rules/words")
        files = resources.load_all("tool_rules", _RuleFile)
        self._matchers = [_Matcher(name, file, self._words) for name, file in files.items()]

    @property
    def rules(self) -> list[Rule]:
        return [matcher.rule for matcher in self._matchers]

    def evaluate(self, name: str, arguments: object) -> list[Verdict]:
        """One verdict for every rule. `arguments` is a mapping, a list or a string, which need not be valid JSON."""
        kind = self.kind_of(name)
        values = _values(arguments)
        applies = any(matcher.rule.tool == kind for matcher in self._matchers)
        texts = [_Text(value, fold(value).replace("_", " ")) for value in values] if applies else []
        return [
            matcher.judge(texts)
            if matcher.rule.tool == kind
            else Verdict(matcher.rule, False, f"Wrong kind of tool: this rule reads {matcher.rule.tool} tools.")
            for matcher in self._matchers
        ]

    def kind_of(self, name: str) -> str | None:
        """The first kind that fits, so that `search_transactions` is a finance tool and not a search."""
        if not isinstance(name, str) or not name.strip():
            raise InvalidInputError("A tool's name must be a string that is not empty.")
        if len(name) > MAX_NAME:
            raise TooLargeError(f"A tool's name can be at most {MAX_NAME:,} characters long.")
        words = fold(_NAME_BREAK.sub(" ", name))
        kinds = dict.fromkeys(kind for book in self._words for kind in book.names(_KIND))
        return next((kind.removeprefix(_KIND) for kind in kinds if found(self._words, kind, words)), None)


@cache
def tool_rules(resources: Resources) -> ToolRules:
    return ToolRules(resources)


def _values(arguments: object) -> list[str]:
    values, size = [], 0
    for count, value in enumerate(_walk(arguments, "", 0)):
        size += len(value)
        if count >= MAX_VALUES or size > MAX_CHARACTERS:
            raise TooLargeError(
                f"Tool arguments can hold at most {MAX_VALUES:,} values and {MAX_CHARACTERS:,} characters."
            )
        values.append(value.encode(errors="replace").decode())
    return [value for value in dict.fromkeys(values) if value]


def _walk(node: object, key: str, depth: int) -> Iterator[str]:
    """A text for every node, empty where it says nothing. A number means nothing without its key: "systolic: 150"."""
    if depth > MAX_DEPTH:
        raise TooLargeError(f"Tool arguments can be nested at most {MAX_DEPTH} deep.")
    node = _decoded(node) if isinstance(node, str) else node
    if isinstance(node, Mapping | list | tuple):
        yield ""
        for name, child in node.items() if isinstance(node, Mapping) else ((key, child) for child in node):
            yield from _walk(child, str(name), depth + 1)
    elif isinstance(node, str):
        yield node
    else:
        yield f"{key}: {node}" if type(node) in (int, float) and node else ""


def _decoded(text: str) -> object:
    """Models send arguments as JSON, and sometimes JSON within that. What does not parse is read as it stands."""
    if len(text) > MAX_CHARACTERS or not text.lstrip("\ufeff \t\r\n").startswith(("{", "[", '"')):
        return text
    try:
        return json.loads(text.lstrip("\ufeff"), strict=False)
    except RecursionError:
        raise TooLargeError(f"Tool arguments can be nested at most {MAX_DEPTH} deep.") from None
    except ValueError:
        return text
