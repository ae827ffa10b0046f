"""Cuts a person's own words into clauses, and marks those that assert nothing."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from zhiji.resources import Resources
from zhiji.understand.facts.grammar import Grammar, load_grammar
from zhiji.understand.passage import Passage
from zhiji.understand.text import HAN, Span, sentences

# Longer than anything a person says in one breath; what follows in the same clause is not read.
LONGEST_CLAUSE = 400

_HAN = re.compile(f"[{HAN}]")
_TWO_WORDS = re.compile("[a-z]['a-z]* +[a-z]")
_CONTENT = re.compile(r"\w(?:.*[\w%+#)》」\"])?", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Clause:
    """`folded` and `text` are the clause alone; `start` places it in the message."""

    grammar: Grammar
    folded: str
    text: str
    start: int
    sentence: Span
    joined: bool  # by "and" or "but", so it may share the subject of the clause before
    question: bool

    def span(self, start: int = 0, end: int | None = None) -> Span:
        return Span(self.start + start, self.start + (len(self.folded) if end is None else end))


def clauses(resources: Resources, passage: Passage, own_words: list[Span]) -> Iterator[Clause]:
    """The clauses of `own_words` in order, without those that are only supposed."""
    for stretch in own_words:
        for start, end in sentences(passage.folded[stretch.start : stretch.end]):
            sentence = Span(stretch.start + start, stretch.start + end)
            for clause in _split(resources, passage, sentence):
                if clause.grammar["imagining"].match(clause.folded):
                    return
                if not clause.grammar["wishing"].search(clause.folded):
                    yield clause
                if clause.grammar["supposing"].search(clause.folded):
                    break


def grammars_of(resources: Resources, folded: str) -> list[Grammar]:
    if not _HAN.search(folded):
        return [load_grammar(resources, "en")]
    return [load_grammar(resources, language) for language in (("zh", "en") if _TWO_WORDS.search(folded) else ("zh",))]


def _split(resources: Resources, passage: Passage, sentence: Span) -> Iterator[Clause]:
    folded = passage.folded[sentence.start : sentence.end]
    grammars = grammars_of(resources, folded)
    start, joined = 0, False
    for cut, resume, joins in [*_breaks(grammars, folded), (len(folded), len(folded), False)]:
        if content := _CONTENT.search(folded, start, min(cut, start + LONGEST_CLAUSE)):
            grammar = _grammar_for(grammars, content[0])
            marked = "?" in folded[content.end() : resume]
            question = marked or bool(grammar["asking"].search(content[0]))
            at = sentence.start + content.start()
            yield Clause(grammar, content[0], passage.text[at : at + len(content[0])], at, sentence, joined, question)
            joined = False
        start, joined = max(start, resume), joined or joins


def _breaks(grammars: list[Grammar], folded: str) -> list[tuple[int, int, bool]]:
    """In mixed text, a comma is judged by the first language and the others add only their own words."""
    found = [*grammars[0]["pause"].finditer(folded)]
    found += [match for grammar in grammars for match in grammar["joint"].finditer(folded)]
    groups = [(match.span(), match.groupdict()) for match in found]
    return sorted((*span, bool(named.get("shares"))) for span, named in groups if not named.get("keeps"))


def _grammar_for(grammars: list[Grammar], clause: str) -> Grammar:
    """In mixed text the language that opens a clause gives its frame: "I live in 上海", but "Amy是我女儿"."""
    other = grammars[-1]
    opens = other is not grammars[0] and (not _HAN.search(clause) or other["frame"].match(clause))
    return other if opens else grammars[0]
