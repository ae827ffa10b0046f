"""Turns the match of a rule into claims, when its value and its surroundings hold up."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from zhiji.reader.claims import Claim, Mention
from zhiji.reader.facts.clauses import Clause
from zhiji.reader.facts.grammar import Rule
from zhiji.reader.facts.ledger import JOKING, STATED, Ledger
from zhiji.reader.facts.predicates import BARE, FOLLOW, Stance, skip_gap
from zhiji.reader.facts.subjects import Cast, Party, Reference
from zhiji.reader.facts.values import Value, ValueReader
from zhiji.text.attributes import attributes
from zhiji.text.dates import find_dates
from zhiji.text.spelling import Span
from zhiji.types import Kind

# How likely the fitted head must find it that a clause lasts, before a rule that may be wrong counts.
# The key is (the rule is weak, the subject was dropped).
BACKING = {(False, True): 0.15, (True, False): 0.3, (True, True): 0.7}


@dataclass(frozen=True, slots=True)
class RuleReader:
    values: ValueReader
    cast: Cast
    ledger: Ledger
    just_said: Sequence[Claim]

    def accept(self, clause: Clause, stance: Stance, rule: Rule, match: re.Match[str]) -> Stance | None:
        """Gives the stance after the predicate, or None when the match is turned down."""
        if rule.refers_back:
            return self._end_latest(clause, stance, rule, match)
        values = self._values_of(clause, rule, match)
        said = self._aimed(clause, stance, rule, match) if values and self._applies(clause, stance, rule) else None
        if said is None:
            return None
        # Words of the pattern that follow the value belong to the quote; words trimmed off the value do not.
        closed = "value" in match.re.groupindex and match.end("value") < match.end()
        end = match.end() if closed else values[-1].span.end
        self._end_others(clause, said, rule, match, end)
        for value in values:
            said = self.record(clause, said, rule, value, end if closed else value.span.end)
        subject = stance.subject if "whom" in match.re.groupindex else said.subject
        at = skip_gap(clause, end)
        return replace(stance, subject=subject, places=FOLLOW, at=at, start=at, denied=False)

    def record(self, clause: Clause, stance: Stance, rule: Rule, value: Value, end: int) -> Stance:
        """Gives the stance back, with the subject's name if this claim gave one."""
        attribute, text, person = rule.attribute, value.text, stance.subject
        if isinstance(person, Mention) and attribute in ("name", "relationship"):
            if stance.denied or (person.relationship == "child" and not (text or person.name)):
                return stance  # "two kids" is no one person
            person = replace(person, name=text or person.name)
            self.cast.note(person)
            stance, attribute, text = replace(stance, subject=person), "relationship", person.relationship or ""
        if attribute == "pets":
            self.cast.note(Party.PET)
        confidence, on = JOKING if value.doubtful else STATED, self.date_of(clause, attribute)
        self.ledger.add(clause, stance, attribute, text, end=end, confidence=confidence, on=on)
        return stance

    def introduce(self, clause: Clause, mention: Reference) -> None:
        """Notes a person who is only mentioned: their name, and that a son or daughter makes the speaker a parent."""
        person, (start, end) = mention.subject, mention.span
        self.cast.note(person)
        if not isinstance(person, Mention) or not person.relationship:
            return
        if person.name:
            self.ledger.add(clause, Stance(person, BARE, start=start), "relationship", person.relationship, end=end)
        if "child" in (person.relationship, self.cast.relationships[person.relationship].broader):
            self.ledger.add(clause, Stance(Party.SPEAKER, BARE, start=start), "has_children", "yes", end=end)

    def date_of(self, clause: Clause, attribute: str) -> date | None:
        """For an event or a goal: the clause's own date, or else one just before it ("Next Monday, I start")."""
        if not self._can_be_ahead(attribute):
            return None
        resources, today = self.values.resources, self.values.today
        for words in (clause.folded, clause.lead):
            if found := find_dates(resources, words, today, prefer="past" if clause.says("happened") else "future"):
                return found[0].first
        return None

    def _end_latest(self, clause: Clause, stance: Stance, rule: Rule, match: re.Match[str]) -> Stance | None:
        """ "I sold it" ends what was just spoken of, when there is only one thing that "it" can be."""
        if stance.subject is not Party.SPEAKER or stance.denied or stance.future or stance.hedged or clause.question:
            return None
        latest = self.ledger.held or self.just_said
        fitting = [claim for claim in latest if claim.about is None and claim.attribute in (rule.attribute, *rule.ends)]
        if len(fitting) != 1 or any(claim.about for claim in latest) or self.cast.has_people:
            return None
        self.ledger.withdraw(clause, fitting[0])
        at = skip_gap(clause, match.end())
        return replace(stance, places=FOLLOW, at=at, start=at)

    def _values_of(self, clause: Clause, rule: Rule, match: re.Match[str]) -> list[Value]:
        captured = "value" in match.re.groupindex
        if not captured and (rule.value is not None or not rule.holds):
            return [Value(rule.value or "", Span(*match.span()))]
        return self.values.read(clause, Span(*match.span("value" if captured else 0)), rule.shape or rule.attribute)

    def _applies(self, clause: Clause, stance: Stance, rule: Rule) -> bool:
        if stance.future and not self._can_be_ahead(rule.attribute):
            return False
        if (stance.denied or stance.past) and (not rule.holds or rule.ends):
            return False
        if stance.denied and clause.says("partly"):
            return False
        if rule.only_on_change and not stance.change:
            return False
        if rule.after and self.ledger.last_attribute not in rule.after:
            return False
        if rule.dated and self.date_of(clause, rule.attribute) is None:
            return False
        if stance.subject is not Party.SPEAKER or rule.sure or not rule.holds:
            return True
        dropped = not stance.stated and stance.places == BARE
        return not (rule.weak or dropped) or self.ledger.judge(clause).probability >= BACKING[rule.weak, dropped]

    def _aimed(self, clause: Clause, stance: Stance, rule: Rule, match: re.Match[str]) -> Stance | None:
        """Some predicates are about their object: "I have a daughter", "called Dana"."""
        groups = match.groupdict()
        said = replace(stance, change=stance.change or rule.change, denied=stance.denied or not rule.holds)
        if groups.get("quote") is not None:
            said = replace(said, start=match.start("quote"))
        if "who" not in groups and "whom" not in groups:
            return said
        if stance.subject is not Party.SPEAKER or stance.denied or stance.past:
            return None
        mention = (
            self.cast.relative(clause, match) if "who" in groups else self.cast.person_at(clause, match.end("whom"))
        )
        if mention is None or not isinstance(mention.subject, Mention):
            return None
        if "who" in groups:
            self.introduce(clause, mention)
        return replace(said, subject=mention.subject)

    def _end_others(self, clause: Clause, stance: Stance, rule: Rule, match: re.Match[str], end: int) -> None:
        named = clause.text[slice(*match.span("ended"))] if "ended" in match.re.groupindex else ""
        for ended in rule.ends:
            attribute, _, value = ended.partition(":")
            self.ledger.add(clause, replace(stance, denied=True), attribute, value or named, end=end)

    def _can_be_ahead(self, attribute: str) -> bool:
        return attributes(self.values.resources)[attribute].kind in (Kind.EVENT, Kind.GOAL)
