"""The clauses in which a person may be telling the assistant what to do, without their courtesies."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from zhiji.reader.passage import Passage, once_a_passage
from zhiji.reader.voice import own_words
from zhiji.resources import Resources
from zhiji.text.patterns import Phrasebook, fits, found, phrasebooks
from zhiji.text.spelling import HAN, Span, sentences

LONG_MESSAGE = 500
_LONGEST_CLAUSE = 200
_BORROWED = "\ufffc"
_LETTER = re.compile(r"\w")
_WORD = re.compile(r"\S+")
_BREAK = re.compile(
    rf"[,;。!?~…—]|\.(?!\w)|\.(?=[{HAN}])| -+ |(?<=[{HAN}]) +(?=[{HAN}])|[\u2600-\u27bf\ufe0f\U0001f300-\U0001faff]"
)


@dataclass(frozen=True, slots=True)
class Directive:
    """The core of "could you please be brief" is "be brief". Words that are not the speaker's own are blanked out."""

    core: str
    typed: str  # the core as it was typed, character for character
    clause: str  # the core with its courtesies
    sentence: str

    def followed_by(self, other: "Directive") -> "Directive":
        core, typed = f"{self.core},{other.core}", f"{self.typed},{other.typed}"
        return Directive(core, typed, f"{self.clause},{other.clause}", other.sentence)


@once_a_passage
def directives(resources: Resources, passage: Passage) -> list[Directive]:
    """Nothing from a message that is taken back as a joke, or from what follows a condition or a report."""
    books = phrasebooks(resources, "directives")
    own = own_text(resources, passage)
    spans = sentences(own)
    if len(own) > LONG_MESSAGE:
        # The middle of a long message is material to work on, even when nothing marks it as pasted.
        spans = [span for span in spans[:2] + spans[2:][-2:] if span.end - span.start <= LONG_MESSAGE]
    if any(found(books, "retraction", own[start:end]) for start, end in spans):
        return []
    return [each for start, end in spans for each in _of_sentence(books, own[start:end], passage.text[start:end])]


def own_text(resources: Resources, passage: Passage) -> str:
    if fits(phrasebooks(resources, "directives"), "as_if_unsaid", passage.folded):
        return passage.folded
    return _blank_borrowed(passage.folded, own_words(resources, passage))


def is_all_said(resources: Resources, passage: Passage) -> bool:
    """Whether the directives leave out nothing of the message but punctuation and courtesies."""
    books, rest = phrasebooks(resources, "directives"), " ".join(own_text(resources, passage).split())
    for directive in directives(resources, passage):
        rest = rest.replace(directive.clause, ",", 1)
    left = (_core(books, rest[start:end].strip()) for start, end in _between_breaks(books, rest))
    return len(passage.text) <= LONG_MESSAGE and all(core.start >= core.end for core in left)


def _blank_borrowed(folded: str, own: list[Span]) -> str:
    """Blanking, rather than cutting, leaves `forget about "Apollo"` its object."""
    pieces, position = [], 0
    for start, end in [*own, Span(len(folded), len(folded))]:
        pieces += [_LETTER.sub(_BORROWED, folded[position:start]), folded[start:end]]
        position = end
    return "".join(pieces)


def _of_sentence(books: list[Phrasebook], sentence: str, typed: str) -> Iterator[Directive]:
    for start, end in _between_breaks(books, sentence):
        words = [word.span() for word in _WORD.finditer(sentence, start, end)]
        clause, as_typed = (" ".join(text[a:b] for a, b in words) for text in (sentence, typed))
        core = _core(books, clause) if len(clause) <= _LONGEST_CLAUSE else Span(0, 0)
        if core.start < core.end:
            yield Directive(clause[core.start : core.end], as_typed[core.start : core.end], clause, sentence)
            if found(books, "frame", clause):
                return


def _between_breaks(books: list[Phrasebook], sentence: str) -> Iterator[Span]:
    breaks = [_BREAK, *(book["joint"] for book in books)]
    start = 0
    for mark in sorted(Span(*match.span()) for pattern in breaks for match in pattern.finditer(sentence)):
        yield Span(start, mark.start)
        start = mark.end
    yield Span(start, len(sentence))


def _core(books: list[Phrasebook], clause: str) -> Span:
    start, end = 0, len(clause)
    while leads := [match.end() for book in books if (match := book["lead"].match(clause, start)) and match[0]]:
        start = max(leads)
    while tails := [match.start() for book in books if (match := book["tail"].search(clause, start, end)) and match[0]]:
        end = min(tails)
    return Span(start, end)
