"""A short reply takes its meaning from what came before: the assistant's question, or a slip being corrected."""

from dataclasses import dataclass, replace

from zhiji.resources import Resources
from zhiji.understand.claims import Claim, Someone
from zhiji.understand.facts.clauses import Clause, grammars_of
from zhiji.understand.facts.grammar import Grammar, Rule
from zhiji.understand.facts.predicates import BARE, VERB, Stance, walk
from zhiji.understand.facts.rules import RuleReader
from zhiji.understand.facts.subjects import Party
from zhiji.understand.text import Span, fold, sentences

# A question that is waiting for an answer stands at the end of a reply.
REPLY_TAIL = 400
LAST_SENTENCES = 3
LONGEST_ANSWER = 60


@dataclass(frozen=True, slots=True)
class OpenQuestion:
    """ "Where do you live?" The answer is the value."""

    attribute: str
    shape: str
    about: Someone | None = None

    def answer(self, clause: Clause, rules: RuleReader, *, change: bool = False) -> None:
        stance = Stance(self.about or Party.SPEAKER, BARE, change=change)
        if self.attribute == "has_children":
            if word := _yes_or_no(clause):
                rules.ledger.add(clause, stance, self.attribute, word, end=len(clause.text))
        elif span := _answer_in(clause):
            for value in rules.values.read(clause, span, self.shape):
                rules.record(clause, stance, Rule(self.attribute, ()), value, value.span.end)


@dataclass(frozen=True, slots=True)
class ClosedQuestion:
    """ "Are you vegetarian?" A yes makes its predicate the speaker's own, and a no withdraws it."""

    grammar: Grammar
    predicate: str
    places: tuple[str, ...]

    def answer(self, clause: Clause, rules: RuleReader) -> None:
        folded = fold(self.predicate)
        echoes = clause.grammar["echo"].fullmatch(clause.folded)
        if word := _yes_or_no(clause) or (echoes and echoes["value"] in folded and "yes"):
            before = len(rules.ledger)
            asked = replace(clause, grammar=self.grammar, folded=folded, text=self.predicate)
            rules.ledger.judge(clause)  # while the clause is still the speaker's own words
            walk(asked, Stance(Party.SPEAKER, self.places, stated=True, denied=word == "no"), rules.cast, rules.accept)
            rules.ledger.requote(before, clause.text)


def last_question(resources: Resources, reply: str) -> OpenQuestion | ClosedQuestion | None:
    """What the reply's last recognisable question asks for."""
    text = reply[-REPLY_TAIL:]
    tail = fold(text)
    for start, end in reversed(sentences(tail)[-LAST_SENTENCES:]):
        sentence = tail[start:end]
        grammar = grammars_of(resources, sentence)[0]
        if "?" not in sentence and not grammar["inviting"].search(sentence):
            continue
        # An answer belongs to the last question, even to one that is not about a fact.
        return _open_question(grammar, sentence) or _closed_question(grammar, sentence, text[start:end])
    return None


def correct(clause: Clause, slip: Claim, rules: RuleReader) -> None:
    """Reads "I meant Cara" as a new value for what was just said."""
    before = len(rules.ledger)
    OpenQuestion(slip.attribute, slip.attribute, slip.about).answer(clause, rules, change=True)
    if len(rules.ledger) > before:
        rules.ledger.withdraw(clause, slip)


def _open_question(grammar: Grammar, sentence: str) -> OpenQuestion | None:
    for question in grammar.file.questions:
        if found := grammar.pattern(question.asks).search(sentence):
            relative = grammar["your_relative"].search(sentence, 0, found.end())
            about = Someone(grammar.relatives[relative["who"]]) if relative else None
            return OpenQuestion(question.attribute, question.shape or question.attribute, about)
    return None


def _closed_question(grammar: Grammar, sentence: str, typed: str) -> ClosedQuestion | None:
    if not (found := grammar["closed_question"].search(sentence)):
        return None
    places = ("be",) if found.groupdict().get("be") else VERB
    return ClosedQuestion(grammar, typed[slice(*found.span("value"))], places)


def _yes_or_no(clause: Clause) -> str | None:
    return next((word for word in ("no", "yes") if clause.grammar[word].match(clause.folded)), None)


def _answer_in(clause: Clause) -> Span | None:
    """The clause without "oh, it's" and "will do", unless it dodges the question or is too long to be an answer."""
    found = clause.grammar["answer"].fullmatch(clause.folded) if len(clause.folded) <= LONGEST_ANSWER else None
    return Span(*found.span("value")) if found and not clause.grammar["dodging"].search(found["value"]) else None
