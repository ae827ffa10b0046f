"""How the person wants to be answered from now on, as opposed to how they want one piece of work done."""

from dataclasses import dataclass, field
from functools import cache
from typing import Any

from zhiji.errors import InvalidInputError
from zhiji.reader.directives import Directive, directives
from zhiji.reader.passage import Passage
from zhiji.resources import Resources
from zhiji.text.patterns import Phrasebook, found, phrasebooks
from zhiji.text.spelling import fold

_VALUE = "value."
# A clause that speaks of the replies may hold this many words that no list knows; more if it is marked as lasting.
_STRAY_WORDS = 1
_STRAY_WORDS_IF_LASTING = 3


@dataclass(frozen=True, slots=True)
class Preferences:
    lasting: dict[str, str | None] = field(default_factory=dict)  # None clears
    withdrawn: dict[str, str] = field(default_factory=dict)  # no longer wanted, with nothing implied in its place


@dataclass(frozen=True, slots=True)
class _Setting:
    names: list[str]
    values: dict[str, list[str]]
    opposites: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class _Wish:
    name: str
    value: str
    wanted: bool


class PreferenceReader:
    """A preference is a request that speaks of nothing but the manner of the replies."""

    def __init__(self, resources: Resources) -> None:
        self._resources = resources

    def read(self, passage: Passage) -> Preferences:
        books = phrasebooks(self._resources, "preferences/wording")
        preferences = Preferences()
        if not found(books, "cue", passage.folded):
            return preferences
        clauses = directives(self._resources, passage)
        wishes = {clause: _wishes(books, clause) for clause in clauses}
        has_task = any(not wished and found(books, "task", clause.core) for clause, wished in wishes.items())
        for clause, wished in wishes.items():
            for book in books:
                preferences.lasting.update(dict.fromkeys(self._cleared(book, clause)))
            if wished and _lasts(books, clause, has_task):
                for wish in wished:
                    self._apply(wish, preferences)
        return preferences

    def _cleared(self, book: Phrasebook, clause: Directive) -> list[str]:
        return [name for name in _settings(self._resources) if book[f"clear_{name}"].fullmatch(clause.core)]

    def _apply(self, wish: _Wish, preferences: Preferences) -> None:
        """What is asked for outright beats what a negation implies: "be professional, not casual"."""
        opposite = _settings(self._resources)[wish.name].opposites.get(wish.value)
        if wish.wanted:
            preferences.lasting[wish.name] = wish.value
        elif opposite:
            preferences.lasting.setdefault(wish.name, opposite)
        else:
            preferences.withdrawn[wish.name] = wish.value


def _lasts(books: list[Phrasebook], clause: Directive, has_task: bool) -> bool:
    if found(books, "lasting", clause.sentence):
        return not found(books, "one_off", clause.clause)
    return not (has_task or found(books, "one_off", clause.sentence) or found(books, "follow_up", clause.clause))


def _wishes(books: list[Phrasebook], clause: Directive) -> list[_Wish]:
    if not found(books, "cue", clause.core) or found(books, "remark", clause.clause):
        return []
    core = _without(books, "aside", clause.core)
    mentions = _mentions(books, core)
    if not mentions or not (found(books, "request", clause.clause) or found(books, "bare_request", clause.sentence)):
        return []
    wishes, position, rest = [], 0, ""
    for start, end, key in mentions:
        _, name, value = key.split(".")
        negated = found(books, "negation", core[:start]) or found(books, "refusal", core[end:])
        wishes.append(_Wish(name, value, wanted=not negated))
        rest += f"{core[position:start]} "
        position = end
    return wishes if _only_about_replies(books, clause, rest + core[position:]) else []


def _without(books: list[Phrasebook], name: str, text: str) -> str:
    for book in books:
        text = book[name].sub(" ", text)
    return text


def _mentions(books: list[Phrasebook], core: str) -> list[tuple[int, int, str]]:
    """The values named, in order. Of two that overlap, the one that starts first, then the longer, is meant."""
    every = [(*match.span(), key) for book in books for key in book.names(_VALUE) for match in book[key].finditer(core)]
    mentions: list[tuple[int, int, str]] = []
    for mention in sorted(every, key=lambda each: (each[0], -each[1])):
        if not mentions or mention[0] >= mentions[-1][1]:
            mentions.append(mention)
    return mentions


def _only_about_replies(books: list[Phrasebook], clause: Directive, rest: str) -> bool:
    if found(books, "other_work", rest):
        return False
    rest = _without(books, "plain", rest)
    stray = sum(1 if word.isascii() else (len(word) + 1) // 2 for word in rest.split() if word.isalnum())
    allowed = _STRAY_WORDS_IF_LASTING if found(books, "lasting", clause.sentence) else _STRAY_WORDS
    return "\ufffc" not in rest and stray <= (allowed if found(books, "replies", clause.clause) else 0)


@cache
def _settings(resources: Resources) -> dict[str, _Setting]:
    return resources.load("preferences/settings.toml", dict[str, _Setting])


def parse_preference(resources: Resources, name: str, value: str | None) -> tuple[str, str | None]:
    """The stored spelling of a preference given by name. An empty value is None, which clears it."""
    settings = _settings(resources)
    key = _look_up("preference", name, {key: setting.names for key, setting in settings.items()})
    if value is None or (isinstance(value, str) and not fold(value).strip()):
        return key, None
    return key, _look_up(key, value, settings[key].values)


def preference_meant(resources: Resources, name: str, value: Any) -> tuple[str, str | None] | None:
    """Like `parse_preference`, for another program's name and value, which need not have a counterpart."""
    try:
        return parse_preference(resources, name, value)
    except InvalidInputError:
        return None


def _look_up(what: str, given: object, spellings: dict[str, list[str]]) -> str:
    plain = fold(given).strip().replace("_", "-") if isinstance(given, str) else ""
    # A language tag's region does not change the language: zh-TW, en-GB.
    for candidate in (plain, plain.partition("-")[0] if what == "language" else plain):
        for key, others in spellings.items():
            if candidate == key or candidate in others:
                return key
    raise InvalidInputError(f"Unknown {what} {given!r:.60}. Use one of: {', '.join(spellings)}.")
