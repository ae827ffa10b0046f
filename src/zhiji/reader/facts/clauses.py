"""Cuts a person's own words into clauses, and marks those that assert nothing."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from zhiji.reader.facts.grammar import Grammar, load_grammar
from zhiji.reader.passage import Passage
from zhiji.resources import Resources
from zhiji.text.spelling import HAN, Span, sentences

# Longer than anything a person says in one breath; what follows in the same clause is not read.
LONGEST_CLAUSE = 400
LONGEST_LEAD = 20

_HAN = re.compile(f"[{HAN}]")
_TWO_WORDS = re.compile("[a-z]['a-z]* +[a-z]")
_CONTENT = re.compile(r"[\w《「](?:.*[\w%+#》」\]\"])?", re.DOTALL)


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
    lead: str  # the last few words before it in its sentence

    @property
    def span(self) -> Span:
        return Span(self.start, self.start + len(self.folded))

    def says(self, word_class: str) -> bool:
        return self.grammar[word_class].search(self.folded) is not None

    def through(self, later: "Clause", passage: Passage) -> "Clause":
        """One clause from the start of this to the end of a later one, whose grammar and force it takes."""
        words = slice(self.start, later.span.end)
        return replace(later, folded=passage.folded[words], text=passage.text[words], start=self.start, lead=self.lead)


def clauses(resources: Resources, passage: Passage, own_words: list[Span]) -> Iterator[Clause]:
    """The clauses of `own_words` in order, without those that are only supposed."""
    for stretch in own_words:
        for start, end in sentences(passage.folded[stretch.start : stretch.end]):
            sentence = Span(stretch.start + start, stretch.start + end)
            for clause in _split(resources, passage, sentence):
                if clause.grammar["imagining"].match(clause.folded):
                    return
                if not clause.says("wishing"):
                    yield clause
                if clause.says("supposing"):
                    break


def grammars_of(resources: Resources, folded: str) -> list[Grammar]:
    if not _HAN.search(folded):
        return [load_grammar(resources, "en")]
    return [load_grammar(resources, language) for language in (("zh", "en") if _TWO_WORDS.search(folded) else ("zh",))]


def _split(resources: Resources, passage: Passage, sentence: Span) -> Iterator[Clause]:
    folded = passage.folded[sentence.start : sentence.end]
    grammars = grammars_of(resources, folded)
    start, joined = 0, False
    for cut, resume, kind in [*_breaks(grammars, folded), (len(folded), len(folded), "")]:
        if content := _CONTENT.search(folded, start, min(cut, start + LONGEST_CLAUSE)):
            words, at = content[0], sentence.start + content.start()
            grammar = _grammar_for(grammars, words)
            # In 糖尿病有什么症状, what stands before the question is its topic. After 我, it is a statement.
            is_topic = kind == "asks" and not grammar["personal"].search(words)
            question = is_topic or "?" in folded[content.end() : resume] or bool(grammar["asking"].search(words))
            lead = folded[max(content.start() - LONGEST_LEAD, 0) : content.start()]
            yield Clause(grammar, words, passage.text[at : at + len(words)], at, sentence, joined, question, lead)
            joined = False
        start, joined = max(start, resume), joined or kind == "shares"


def _breaks(grammars: list[Grammar], folded: str) -> list[tuple[int, int, str]]:
    """In mixed text, a comma is judged by the first language and the others add only their own words."""
    found = [*grammars[0]["pause"].finditer(folded)]
    found += [match for grammar in grammars for match in grammar["joint"].finditer(folded)]
    return sorted((*match.span(), match.lastgroup or "") for match in found if match.lastgroup != "keeps")


def _grammar_for(grammars: list[Grammar], clause: str) -> Grammar:
    """In mixed text the language that opens a clause gives its frame: "I live in 上海", but "Amy是我女儿"."""
    other = grammars[-1]
    opens = other is not grammars[0] and (not _HAN.search(clause) or other["frame"].match(clause))
    return other if opens else grammars[0]
