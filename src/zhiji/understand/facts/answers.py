"""A short answer takes its meaning from the question that the assistant has just asked."""

from dataclasses import dataclass

from zhiji.resources import Resources
from zhiji.understand.claims import Someone
from zhiji.understand.facts.clauses import Clause, grammars_of
from zhiji.understand.facts.grammar import Question
from zhiji.understand.text import Span, fold, sentences

# A question that is waiting for an answer stands at the end of a reply.
REPLY_TAIL = 400
LONGEST_ANSWER = 60


@dataclass(frozen=True, slots=True)
class Asked:
    question: Question
    about: Someone | None


def last_question(resources: Resources, reply: str) -> Asked | None:
    """What the reply's last recognisable question asks for."""
    tail = fold(reply[-REPLY_TAIL:])
    for start, end in reversed(sentences(tail)[-3:]):
        sentence = tail[start:end]
        grammar = grammars_of(resources, sentence)[0]
        if "?" not in sentence and not grammar["inviting"].search(sentence):
            continue
        for question in grammar.file.questions:
            if found := grammar.pattern(question.asks).search(sentence):
                relative = grammar["your_relative"].search(sentence, 0, found.end())
                return Asked(question, Someone(grammar.relatives[relative["who"]]) if relative else None)
    return None


def yes_or_no(clause: Clause) -> str | None:
    return next((word for word in ("no", "yes") if clause.grammar[word].match(clause.folded)), None)


def answer_in(clause: Clause) -> Span | None:
    """The clause without "oh, it's" and "will do", unless it dodges the question or is too long to be an answer."""
    if clause.question or len(clause.folded) > LONGEST_ANSWER or clause.says("dodging"):
        return None
    found = clause.grammar["answer"].fullmatch(clause.folded)
    return Span(*found.span("value")) if found else None
