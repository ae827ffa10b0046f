"""Which stretches of a message are the speaker's own words, and not quoted, pasted or acted."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Literal

from zhiji.reader.passage import Passage, once_a_passage
from zhiji.resources import Resources
from zhiji.text.cued import CuedPatterns
from zhiji.text.patterns import compiled
from zhiji.text.spelling import HAN, Span

Reach = Literal["match", "sentence", "line", "onward", "beside"]

_QUOTE = re.compile(
    r"""(?<![0-9])"[^"]{1,4000}"|(?<=[0-9])"(?=[^\x00-\x7f])[^"]{1,4000}"|「[^「」]{1,4000}」|『[^『』]{1,4000}』|«[^«»]{1,4000}»"""
    r"""|(?<![a-z0-9'])'(?![ ]|[0-9]0s|em\b|til|cause)(?:[^'\n]|(?<=[a-z])'(?=[a-z])){1,400}'(?![a-z])"""
    r"""|(?<!`)`[^`\n]{1,400}`(?!`)"""
)
_FENCE = re.compile(r"(```|~~~(?=[a-z]*\n)|\"\"\"|''')(?s:.*?)(?:\1|\Z)|<(zhiji-brief)\b(?s:.*?)(?:</\2>|\Z)")
_LABEL = re.compile(rf"^(?:\[[^\]\n]{{1,24}}\] ?)?([a-z][a-z0-9_.]*(?: [a-z0-9_.]+)?|[{HAN}]{{1,5}}[a-z]?) ?:.*", re.M)
_WORD = re.compile(f"[{HAN}]|[a-z0-9']+")
_SUBSTANCE = re.compile(r"[^\s,.:;!?。、\-]")
_LONGEST_NAME = 10  # words or Chinese characters
_SHORTEST_MATERIAL = 8
_LOOK_BACK = 40


@dataclass(frozen=True, slots=True)
class _Rule:
    cues: list[str]
    pattern: str
    reach: Reach


@dataclass(frozen=True, slots=True)
class _Language:
    rules: list[_Rule]
    before_name: str = "(?!)"
    before_speech: str = "(?!)"
    statement: str = "(?!)"
    own_label: str = "(?!)"
    resumes: str = "(?!)"


class _Voice:
    def __init__(self, languages: list[_Language]) -> None:
        self.rules = CuedPatterns((rule.cues, rule.pattern, rule.reach) for one in languages for rule in one.rules)
        self.before_name = "(?:{}) ?\\Z".format("|".join(one.before_name for one in languages))
        self.before_speech = "(?:{})[ ,:]*\\Z".format("|".join(one.before_speech for one in languages))
        self.statement = "|".join(one.statement for one in languages)
        self.own_label = "|".join(one.own_label for one in languages)
        self.resumes = "|".join(one.resumes for one in languages)

    def is_name(self, text: str, quote: Span) -> bool:
        """Whether a quotation is a name or a title, which belongs to the sentence around it."""
        inside = text[quote.start + 1 : quote.end - 1]
        before = text[max(quote.start - _LOOK_BACK, 0) : quote.start]
        if "\n" in inside or len(_WORD.findall(inside)) > _LONGEST_NAME:
            return False
        if compiled(self.before_name).search(before):
            return True
        alone = not before.strip() and not _SUBSTANCE.search(text, quote.end)
        return not (alone or compiled(self.before_speech).search(before) or compiled(self.statement).search(inside))


@cache
def _voice(resources: Resources) -> _Voice:
    return _Voice(list(resources.load_all("voice", _Language).values()))


class _Message:
    """One message. Rules see it with fenced blocks and quoted statements blanked, so nothing in those sets one off."""

    def __init__(self, voice: _Voice, passage: Passage) -> None:
        self._voice = voice
        self._sentences = passage.sentences
        text = _single_line_ends(passage)
        fences = [Span(*match.span()) for match in _FENCE.finditer(text)]
        text = _blank(text, fences)
        quotes = [Span(*match.span()) for match in _QUOTE.finditer(text)]
        statements = [quote for quote in quotes if not voice.is_name(text, quote)]
        self._text = _blank(text, statements)
        self._enclosed = fences + statements
        self._closes = dict(fences + quotes)
        self._resumptions: list[int] | None = None

    def borrowed(self) -> Iterator[Span]:
        yield from self._enclosed
        yield from self._transcript()
        line = Span(0, 0)
        for match, reach in self._voice.rules.matches(self._text):
            if reach != "line":
                yield self._reach(match, reach)
            elif not line.start <= match.end() < line.end:  # Or one long line would be searched again and again.
                yield (line := self._rest_of_line(match.end()))

    def _transcript(self) -> list[Span]:
        if "\n" not in self._text or ":" not in self._text:
            return []
        own_label = compiled(self._voice.own_label)
        lines = [Span(*line.span()) for line in _LABEL.finditer(self._text) if not own_label.fullmatch(line[1])]
        return [Span(lines[0].start, lines[-1].end)] if len(lines) > 1 else []

    def _reach(self, match: re.Match[str], reach: Reach) -> Span:
        if reach == "match":
            return Span(*match.span(match.lastindex or 0))
        sentence = self._sentence_at(match.end() - 1)
        if reach == "sentence":
            return Span(match.start(), sentence.end)
        if reach == "onward":
            return self._onward(match.start(match.lastindex) if match.lastindex else match.end())
        return self._beside(match, sentence)

    def _beside(self, match: re.Match[str], sentence: Span) -> Span:
        colon = self._text.find(":", match.end(), min(sentence.end, match.end() + _LOOK_BACK))
        if colon >= 0 or self._closes_after(match.end()):
            return self._onward(max(colon + 1, match.end()))
        if self._has_more_after(sentence.end):
            return self._onward(sentence.end)
        before = self._text[max(match.start() - 4 * _LOOK_BACK, 0) : match.start()]
        was_quoted = "\0" in before[-_LOOK_BACK:]
        is_context = "\n" not in before and len(_WORD.findall(before)) < _SHORTEST_MATERIAL  # "I'm a nurse."
        return Span(0, 0 if was_quoted or is_context else match.start())

    def _sentence_at(self, position: int) -> Span:
        return self._sentences[max(bisect_right(self._sentences, (position, len(self._text))) - 1, 0)]

    def _has_more_after(self, position: int) -> bool:
        """A closing "thanks" is too short to be the material."""
        return len(_WORD.findall(self._text, position, position + 200)) > 3 or bool(self._closes_after(position))

    def _closes_after(self, position: int) -> int | None:
        """Where the quotation or block ends, when one opens here."""
        first = _SUBSTANCE.search(self._text, position, position + _LOOK_BACK)
        return self._closes.get(first.start()) if first else None

    def _rest_of_line(self, start: int) -> Span:
        end = self._text.find("\n", start)
        if end >= 0 and not _SUBSTANCE.search(self._text, start, end):
            return self._onward(start)
        return Span(start, self._closes_after(start) or (end if end >= 0 else len(self._text)))

    def _onward(self, start: int) -> Span:
        if self._resumptions is None:
            found = compiled(self._voice.resumes).finditer(self._text)
            self._resumptions = [*(match.start() for match in found), len(self._text)]
        return Span(start, self._closes_after(start) or self._resumptions[bisect_left(self._resumptions, start)])


def _single_line_ends(passage: Passage) -> str:
    """Folding makes CRLF two line ends, which would read as a new paragraph."""
    return _blank(passage.folded, [Span(*cr.span()) for cr in re.finditer("\r(?=\n)", passage.text)], " ")


def _blank(text: str, spans: list[Span], filler: str = "\0") -> str:
    pieces, cursor = [], 0
    for start, end in spans:
        pieces += [text[cursor:start], filler * (end - start)]
        cursor = end
    return "".join([*pieces, text[cursor:]])


@once_a_passage
def own_words(resources: Resources, passage: Passage) -> list[Span]:
    """In order and trimmed."""
    text = passage.folded
    borrowed = sorted(span for span in _Message(_voice(resources), passage).borrowed() if span.start < span.end)
    own, cursor = [], 0
    for start, end in [*borrowed, Span(len(text), len(text))]:
        if first := _SUBSTANCE.search(text, cursor, start):
            own.append(Span(first.start(), first.start() + len(text[first.start() : start].rstrip())))
        cursor = max(cursor, end)
    return own
