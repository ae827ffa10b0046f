"""Reads the clauses of one message in order, carrying the subject from each to the next."""

import re
from dataclasses import replace
from datetime import date

from zhiji.records import Kind
from zhiji.resources import Resources
from zhiji.understand.claims import Someone, attributes, relationships
from zhiji.understand.dates import find_dates
from zhiji.understand.facts.answers import answer_in, last_question, yes_or_no
from zhiji.understand.facts.clauses import Clause
from zhiji.understand.facts.grammar import Rule
from zhiji.understand.facts.ledger import HEDGED, JOKING, QUOTED, STATED, Ledger
from zhiji.understand.facts.predicates import BARE, FOLLOW, VERB, Stance, matches_anywhere, skip_gap, walk
from zhiji.understand.facts.subjects import Cast, Mention, Party
from zhiji.understand.facts.values import Value, ValueReader, trim
from zhiji.understand.passage import Context, Passage
from zhiji.understand.text import Span

# How sure the fitted head must be that a clause lasts: to back a weak rule, and to keep a clause with no rule.
BACKS_WEAK_RULE = 0.4
KEEPS_WITH_SUBJECT = 0.7
KEEPS_WITHOUT_SUBJECT = 0.9
# In a longer message, a clause with no subject is more often a line of a document than the speaker's shorthand.
LONGEST_SHORTHAND = 240
ANSWERING_CLAUSES = 3

_QUOTED_AS = {Kind.GOAL: "goal", Kind.HABIT: "habit", Kind.EVENT: "event", Kind.POSSESSION: "possession"}


class Reading:
    def __init__(self, resources: Resources, passage: Passage, context: Context, ledger: Ledger) -> None:
        self._resources = resources
        self._passage = passage
        self._ledger = ledger
        self._today = context.at.astimezone(context.zone).date()
        self._values = ValueReader(resources, self._today)
        self._cast = Cast(relationships(resources), context.known_names)
        self._reply = context.last_reply
        self._clauses_read = 0
        self._sentence: Span | None = None
        self._correcting = False
        self._last = Stance(Party.SPEAKER if len(passage.text) <= LONGEST_SHORTHAND else Party.STRANGER, BARE)

    def read(self, clause: Clause) -> None:
        grammar, before = clause.grammar, len(self._ledger)
        self._correcting = self._correcting or bool(grammar["correcting"].search(clause.folded))
        stance = walk(clause, self._opening(clause), self._cast, self._accept)
        if len(self._ledger) == before:
            self._read_answer(clause)
        if len(self._ledger) == before:
            self._keep_as_quote(clause, stance)
        understood = len(self._ledger) > before
        self._read_mentions(clause, Stance(Party.SPEAKER, BARE), before)
        self._last = self._closing(clause, stance, understood)
        if grammar["joking"].search(clause.folded):
            self._ledger.doubt_latest(clause, JOKING)
        elif grammar["doubting"].search(clause.folded):
            self._ledger.doubt_latest(clause, HEDGED)
        self._clauses_read += 1

    def _opening(self, clause: Clause) -> Stance:
        """A clause that names no subject of its own continues with the last one."""
        last, same_sentence = self._last, clause.sentence == self._sentence
        self._sentence = clause.sentence
        if not same_sentence:
            return Stance(last.subject, ("pet",) if last.subject is Party.PET else BARE, change=self._correcting)
        shares = last.stated and (clause.joined or clause.grammar.file.drops_subjects)
        places = ("pet",) if last.subject is Party.PET else VERB + BARE if shares else BARE
        return Stance(last.subject, places, stated=last.stated, change=self._correcting)

    def _closing(self, clause: Clause, stance: Stance, understood: bool) -> Stance:
        """Notes the people that the clause brings up, and who a following clause would be about."""
        people = [
            self._cast.relative(clause, found) for found in clause.grammar["any_relative"].finditer(clause.folded)
        ]
        for mention in people:
            self._introduce(clause, mention)
        if understood or self._cast.subject_at(clause, 0):
            return stance
        if people:
            return replace(stance, subject=people[-1].subject)
        if clause.grammar["stranger"].search(clause.folded):
            return replace(stance, subject=Party.STRANGER)
        return stance

    def _introduce(self, clause: Clause, mention: Mention, *, always: bool = False) -> None:
        person, (start, end) = mention.subject, mention.span
        self._cast.note(person)
        if not isinstance(person, Someone) or not person.relationship:
            return
        if person.name or always:
            self._ledger.add(clause, Stance(person, BARE, start=start), "relationship", person.relationship, end=end)
        if "child" in (person.relationship, self._cast.relationships[person.relationship].broader):
            self._ledger.add(clause, Stance(Party.SPEAKER, BARE, start=start), "has_children", "yes", end=end)

    def _accept(self, clause: Clause, stance: Stance, rule: Rule, match: re.Match[str]) -> Stance | None:
        values = self._values_of(clause, rule, match)
        if not values or not self._applies(clause, stance, rule):
            return None
        on = self._date_of(clause) if self._kind(rule) in (Kind.EVENT, Kind.GOAL) else None
        if rule.dated and on is None:
            return None
        said = replace(stance, change=stance.change or rule.change, denied=stance.denied or not rule.holds)
        said = self._retargeted(clause, said, rule, match, values[0])
        # Words of the pattern that follow the value belong to the quote; words trimmed off the value do not.
        closed = "value" in match.re.groupindex and match.end("value") < match.end()
        end = match.end() if closed else values[-1].span.end
        for value in values:
            self._record(clause, said, rule, value, end if closed else value.span.end, on)
        at = skip_gap(clause, end)
        subject = stance.subject if rule.attribute == "contact" else said.subject
        return replace(stance, subject=subject, places=FOLLOW, at=at, start=at, denied=False)

    def _values_of(self, clause: Clause, rule: Rule, match: re.Match[str]) -> list[Value]:
        captured = "value" in match.re.groupindex
        if not captured and (rule.value is not None or not rule.holds):
            return [Value(rule.value or "", Span(*match.span()))]
        return self._values.read(clause, Span(*match.span("value" if captured else 0)), rule.shape or rule.attribute)

    def _applies(self, clause: Clause, stance: Stance, rule: Rule) -> bool:
        if stance.future and self._kind(rule) not in (Kind.EVENT, Kind.GOAL):
            return False
        if not rule.holds and (stance.denied or stance.past):
            return False
        return not rule.weak or self._ledger.judge(clause).probability >= BACKS_WEAK_RULE

    def _retargeted(self, clause: Clause, stance: Stance, rule: Rule, match: re.Match[str], value: Value) -> Stance:
        """Some predicates are about their object ("I have a daughter"), or give their subject a name."""
        if match.groupdict().get("who"):
            mention = self._cast.relative(clause, match)
            if not stance.denied:
                self._introduce(clause, mention)
            stance = replace(stance, subject=mention.subject)
        if isinstance(stance.subject, Someone) and rule.attribute == "name" and not stance.denied:
            stance = replace(stance, subject=replace(stance.subject, name=value.text))
            self._cast.note(stance.subject)
        return stance

    def _record(self, clause: Clause, stance: Stance, rule: Rule, value: Value, end: int, on: date | None) -> None:
        attribute, text, person = rule.attribute, value.text, stance.subject
        if isinstance(person, Someone) and attribute in ("name", "relationship"):
            attribute, text = "relationship", person.relationship or ""
        if attribute == "has_children" and (stance.denied or stance.past):
            return
        self._ledger.add(
            clause, stance, attribute, text, end=end, confidence=JOKING if value.doubtful else STATED, on=on
        )
        for ended in rule.ends:
            self._ledger.add(clause, replace(stance, denied=True), ended, "", end=end)

    def _read_mentions(self, clause: Clause, stance: Stance, before: int) -> None:
        """What "my peanut allergy" takes for granted holds even inside a question."""
        for rule, match in matches_anywhere(clause):
            self._accept(clause, replace(stance, start=match.start()), rule, match)

    def _read_answer(self, clause: Clause) -> None:
        if not self._reply or self._clauses_read >= ANSWERING_CLAUSES or len(self._ledger):
            return
        if not (asked := last_question(self._resources, self._reply)):
            self._reply = None
            return
        attribute, stance = asked.question.attribute, Stance(asked.about or Party.SPEAKER, BARE)
        if attribute == "has_children":
            if not clause.question and (word := yes_or_no(clause)):
                self._ledger.add(clause, stance, attribute, word, end=len(clause.text))
        elif span := answer_in(clause):
            for value in self._values.read(clause, span, asked.question.shape or attribute):
                self._record(clause, stance, Rule(attribute, ()), value, value.span.end, None)

    def _keep_as_quote(self, clause: Clause, stance: Stance) -> None:
        if stance.subject is not Party.SPEAKER or clause.question or stance.past:
            return
        if clause.grammar["passing"].search(clause.folded) or not (
            span := trim(clause, Span(stance.start, len(clause.folded)))
        ):
            return
        lasting = self._ledger.judge(clause)
        if lasting.probability >= (KEEPS_WITH_SUBJECT if stance.stated else KEEPS_WITHOUT_SUBJECT):
            attribute = _QUOTED_AS.get(lasting.kind, "note")
            on = self._date_of(clause) if attribute in ("event", "goal") else None
            quote = clause.text[span.start : span.end]
            self._ledger.add(
                clause, replace(stance, denied=False), attribute, quote, end=span.end, confidence=QUOTED, on=on
            )

    def _date_of(self, clause: Clause) -> date | None:
        """The clause's own date, or else one that stands alone just before it: "Next Monday, I start"."""
        lead = self._passage.folded[max(clause.sentence.start, clause.start - 24) : clause.start]
        found = find_dates(self._resources, clause.folded, self._today) or find_dates(
            self._resources, lead, self._today
        )
        return found[0].first if found else None

    def _kind(self, rule: Rule) -> Kind:
        return attributes(self._resources)[rule.attribute].kind
