"""Walks along a clause, past its subject and adverbs, to the predicates that rules recognise."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from zhiji.reader.facts.clauses import Clause
from zhiji.reader.facts.grammar import Rule, Step
from zhiji.reader.facts.subjects import Cast, Party, Reference, Subject

# Places in a clause where a rule may match. A language's steps can lead to more, such as "be".
BARE = ("bare",)  # no subject was said
VERB = ("verb",)  # after the subject
OWN = ("own",)  # after "my" or "her"
PET = ("pet",)  # after a pet
FOLLOW = ("follow",)  # after another predicate: "a nurse | at Elm Clinic"
ACROSS = ("across",)  # from the start of an earlier clause: "Olives? Can't stand them"
ANYWHERE = ("anywhere",)  # searched for, even in a question: "my peanut allergy"

MOST_STEPS = 14

_GAP = re.compile(r"[\s,]*")


@dataclass(frozen=True, slots=True)
class Stance:
    """What the words so far say about the predicate to come. `start` is where its quote begins."""

    subject: Subject
    places: tuple[str, ...]
    at: int = 0
    start: int = 0
    stated: bool = False  # the subject was said, in this clause or in the one it is joined to
    named: bool = False  # the subject was said in this very clause
    denied: bool = False
    past: bool = False
    future: bool = False
    change: bool = False
    hedged: bool = False


# Turns a match into claims. Gives the position after the predicate, or None when the match does not hold up.
Accept = Callable[[Clause, Stance, Rule, re.Match[str]], Stance | None]


def walk(clause: Clause, stance: Stance, cast: Cast, accept: Accept) -> Stance:
    """Offers each match to `accept`, and returns the stance at the point where nothing more could be read."""
    subject_open = True
    for _ in range(MOST_STEPS):
        if stance.at >= len(clause.folded):
            break
        if subject_open and (mention := cast.subject_at(clause, stance.at)):
            cast.note(mention.subject)
            stance, subject_open = _after_subject(clause, stance, mention), False
        elif after := first_accepted(clause, stance, accept):
            stance, subject_open = after, False
        elif after := _after_step(clause, stance):
            # A hedge may bring a subject of its own: "I think I'm allergic".
            stance, subject_open = after, subject_open or after.hedged
        else:
            break
    return stance


def matches_anywhere(clause: Clause) -> Iterator[tuple[Rule, re.Match[str]]]:
    for rule, says, needed in clause.grammar.rules_at(ANYWHERE):
        if needed in clause.folded:
            yield from ((rule, match) for match in clause.grammar.pattern(says).finditer(clause.folded))


def skip_gap(clause: Clause, at: int) -> int:
    gap = _GAP.match(clause.folded, at)
    return gap.end() if gap else at


def _after_subject(clause: Clause, stance: Stance, mention: Reference) -> Stance:
    places = PET if mention.subject is Party.PET else OWN if mention.owns else VERB
    at = skip_gap(clause, mention.span.end)
    return replace(stance, subject=mention.subject, places=places, at=at, stated=True, named=True)


def first_accepted(clause: Clause, stance: Stance, accept: Accept) -> Stance | None:
    if stance.subject is Party.STRANGER or clause.question:
        return None
    grammar, folded, at = clause.grammar, clause.folded, stance.at
    for rule, says, needed in grammar.rules_at(stance.places):
        match = needed in folded and grammar.pattern(says).match(folded, at)
        if match and (after := accept(clause, stance, rule, match)):
            return after
    return None


def _after_step(clause: Clause, stance: Stance) -> Stance | None:
    for step in clause.grammar.file.steps:
        if match := clause.grammar.pattern(step.says).match(clause.folded, stance.at):
            return _coloured(stance, step, skip_gap(clause, match.end()))
    return None


def _coloured(stance: Stance, step: Step, at: int) -> Stance:
    return replace(
        stance,
        at=at,
        start=at if step.filler and stance.start == stance.at else stance.start,
        places=step.then if step.then and stance.places != PET else stance.places,
        denied=stance.denied or step.denies,
        past=step.past or (stance.past and not step.change),
        future=stance.future or step.future,
        change=stance.change or step.change,
        hedged=stance.hedged or step.hedge,
    )
