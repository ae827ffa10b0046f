"""A short reply takes its meaning from what came before: the assistant's question, or a slip being corrected."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

from zhiji.reader.claims import Claim, Mention
from zhiji.reader.facts.clauses import Clause, grammars_of
from zhiji.reader.facts.grammar import Grammar, Rule
from zhiji.reader.facts.predicates import BARE, VERB, Stance, walk
from zhiji.reader.facts.rules import RuleReader
from zhiji.reader.facts.subjects import Party
from zhiji.reader.facts.values import Value
from zhiji.resources import Resources
from zhiji.text.spelling import Span, fold, sentences

# A question that is waiting for an answer stands at the end of a reply.
REPLY_TAIL = 400
LAST_SENTENCES = 3
LONGEST_ANSWER = 60
ALIKE = 0.5  # as 林禾 is to 林荷


@dataclass(frozen=True, slots=True)
class OpenQuestion:
    """ "Where do you live?" The answer is the value."""

    attribute: str
    shape: str
    about: Mention | None = None

    def answer(self, clause: Clause, rules: RuleReader) -> None:
        stance = Stance(self.about or Party.SPEAKER, BARE)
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


def correct(clause: Clause, just_said: Sequence[Claim], rules: RuleReader) -> bool:
    """Reads "I meant Cara" or "and sesame" as a new value for what was just said. True if it was one."""
    for says in clause.grammar.file.amendments:
        found = clause.grammar.pattern(says).fullmatch(clause.folded)
        if found and (slip := _slip(found, just_said)) and (values := _amended(clause, found, slip, rules)):
            if "also" not in found.re.groupindex:
                rules.ledger.withdraw(clause, slip)
            for value in values:
                stance = Stance(slip.about or Party.SPEAKER, BARE, start=value.span.start, change=True)
                rules.record(clause, stance, Rule(slip.attribute, ()), value, value.span.end)
            return True
    return False


def _amended(clause: Clause, found: re.Match[str], slip: Claim, rules: RuleReader) -> list[Value]:
    marks, shape = found.re.groupindex, clause.grammar.file.shapes.get(slip.attribute)
    if "also" in marks and not (shape and shape.items):
        return []
    return [
        value
        for value in rules.values.read(clause, Span(*found.span("value")), slip.attribute)
        if fold(value.text) != fold(slip.value)
        and not clause.grammar["dodging"].search(fold(value.text))
        and ("alike" not in marks or _resembles(value.text, slip.value))
    ]


def _slip(found: re.Match[str], just_said: Sequence[Claim]) -> Claim | None:
    """The one claim that is named as wrong, or else the one that the new value resembles."""
    if wrong := found.groupdict().get("wrong"):
        slips = [claim for claim in just_said if wrong in fold(claim.quote)]
    else:
        slips = [claim for claim in just_said if _has_digits(claim.value) == _has_digits(found["value"])]
    if len(slips) > 1:
        alike = get_close_matches(wrong or found["value"], [fold(claim.value) for claim in slips], 1, ALIKE)
        slips = [claim for claim in slips if fold(claim.value) in alike]
    return slips[0] if slips else None


def _resembles(value: str, slip: str) -> bool:
    """After "I'm Nadia", "sorry, it's Nadya" is a correction and "sorry, it's late" is not."""
    same_sort = (value.istitle() and slip.istitle()) or (_has_digits(value) and _has_digits(slip))
    return same_sort or bool(get_close_matches(fold(value), [fold(slip)], 1, ALIKE))


def _has_digits(words: str) -> bool:
    return any(map(str.isdigit, words))


def _open_question(grammar: Grammar, sentence: str) -> OpenQuestion | None:
    for question in grammar.file.questions:
        if found := grammar.pattern(question.asks).search(sentence):
            relative = grammar["your_relative"].search(sentence, 0, found.end())
            about = Mention(grammar.relatives[relative["who"]]) if relative else None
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
