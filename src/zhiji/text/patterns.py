"""Named patterns, kept in data files and compiled when first used.

A pattern is a regular expression over folded text, with three conveniences: each line is an alternative, `{name}`
stands for another pattern of the same file, and plain brackets only group. `(?P<it>...)` marks the part to keep, and
may appear once in each alternative.
"""

import re
from collections.abc import Mapping
from functools import cache

from zhiji.errors import InvalidInputError
from zhiji.resources import Resources
from zhiji.text.spelling import Span

_REFERENCE = re.compile(r"\{([a-z_]+)\}")
_SYNTAX = re.compile(r"\\.|\[(?:\\.|[^\]\\])+\]|\(\?P<it>|\((?!\?)")
_BRACKETS = {"(": "(?:", "(?P<it>": "("}
_NOTHING = "(?!)"


@cache
def compiled(source: str, flags: int = re.ASCII | re.MULTILINE, origin: str = "a data file") -> re.Pattern[str]:
    """A plain regular expression from a data file. ASCII mode puts a word boundary between Chinese and Latin too."""
    return _compile(source, flags, f"{source[:60]!r} of {origin}")


def _compile(source: str, flags: int, label: str) -> re.Pattern[str]:
    try:
        return re.compile(source, flags)
    except (re.error, RecursionError) as error:
        raise InvalidInputError(f"Cannot use the pattern {label}: {error!r}") from error


class Phrasebook:
    """The patterns of one file. One that the file leaves out matches nothing."""

    def __init__(self, origin: str, sources: Mapping[str, str]) -> None:
        self._origin = origin
        self._sources = sources
        self._compiled: dict[str, re.Pattern[str]] = {}

    def __getitem__(self, name: str) -> re.Pattern[str]:
        if name not in self._compiled:
            self._compiled[name] = self._compile(name) if name in self._sources else re.compile(_NOTHING)
        return self._compiled[name]

    def names(self, prefix: str = "") -> list[str]:
        return [name for name in self._sources if name.startswith(prefix)]

    def _compile(self, name: str) -> re.Pattern[str]:
        try:
            source = _SYNTAX.sub(lambda piece: _BRACKETS.get(piece[0], piece[0]), self._expand(name))
        except (KeyError, RecursionError) as error:
            raise InvalidInputError(f"Cannot use the pattern {name} of {self._origin}: {error!r}") from error
        return _compile(source, re.ASCII, f"{name} of {self._origin}")

    def _expand(self, name: str) -> str:
        alternatives = "|".join(filter(None, self._sources[name].splitlines())) or _NOTHING
        return _REFERENCE.sub(lambda reference: f"({self._expand(reference[1])})", alternatives)


@cache
def phrasebooks(resources: Resources, folder: str) -> list[Phrasebook]:
    """One for each language file of the folder."""
    files = resources.load_all(folder, dict[str, str])
    return [Phrasebook(f"{folder}/{language}.toml", sources) for language, sources in files.items()]


def kept(match: re.Match[str]) -> Span:
    """The part marked `(?P<it>...)`, or else the whole match."""
    return Span(*match.span(match.lastindex or 0))


def found(books: list[Phrasebook], name: str, folded: str) -> bool:
    """Whether the pattern of that name, in any language, occurs in the text."""
    return any(book[name].search(folded) for book in books)


def fits(books: list[Phrasebook], name: str, folded: str) -> bool:
    """Whether the pattern of that name, in any language, is the whole text."""
    return any(book[name].fullmatch(folded) for book in books)
