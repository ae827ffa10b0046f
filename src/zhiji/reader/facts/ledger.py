"""Collects a message's claims, and settles their topics, confidence and repeats."""

from dataclasses import replace
from datetime import date

from zhiji.reader.claims import Claim, Mention
from zhiji.reader.facts.clauses import Clause
from zhiji.reader.facts.predicates import Stance
from zhiji.reader.lasting import Lasting, LastingReader
from zhiji.reader.passage import Passage
from zhiji.resources import Resources
from zhiji.text.attributes import attributes
from zhiji.text.spelling import Span, fold

STATED = 0.9
QUOTED = 0.85  # only the fitted head vouches for it
HEDGED = 0.65
JOKING = 0.4
_WITHIN_REACH = 3  # claims that a pronoun can point back over


class Ledger:
    def __init__(self, resources: Resources, passage: Passage, lasting: LastingReader) -> None:
        self._attributes = attributes(resources)
        self._passage = passage
        self._lasting = lasting
        self._judged: dict[int, Lasting] = {}
        self._entries: list[tuple[Span, Claim]] = []

    def __len__(self) -> int:
        return len(self._entries)

    @property
    def last_attribute(self) -> str | None:
        return self._entries[-1][1].attribute if self._entries else None

    @property
    def held(self) -> list[Claim]:
        return [claim for _, claim in self._entries[-_WITHIN_REACH:] if claim.holds]

    def judge(self, clause: Clause) -> Lasting:
        if clause.start not in self._judged:
            self._judged[clause.start] = self._lasting.read(self._passage, clause.span)
        return self._judged[clause.start]

    def add(
        self,
        clause: Clause,
        stance: Stance,
        attribute: str,
        value: str,
        *,
        end: int,
        confidence: float = STATED,
        on: date | None = None,
    ) -> None:
        if self._repeats_latest(clause, attribute, value):
            return
        judged = self._judged.get(clause.start)
        claim = Claim(
            attribute,
            value,
            quote=clause.text[stance.start : end].strip(),
            confidence=min(confidence, HEDGED) if stance.hedged else confidence,
            topic=judged.topic if judged else self._lasting.topic(self._passage, clause.span),
            about=stance.subject if isinstance(stance.subject, Mention) else None,
            holds=not (stance.denied or stance.past),
            change=stance.change,
            on=on,
        )
        self._entries.append((clause.sentence, claim))

    def withdraw(self, clause: Clause, claim: Claim) -> None:
        self._entries.append((clause.sentence, replace(claim, quote=clause.text, confidence=STATED, holds=False)))

    def requote(self, first: int, quote: str) -> None:
        self._entries[first:] = [(sentence, replace(claim, quote=quote)) for sentence, claim in self._entries[first:]]

    def _repeats_latest(self, clause: Clause, attribute: str, value: str) -> bool:
        """The mention "my cat" adds nothing to "my cat Biscuit"."""
        if not self._attributes[attribute].nests or not self._entries:
            return False
        sentence, latest = self._entries[-1]
        return sentence == clause.sentence and latest.attribute == attribute and value in latest.value

    def doubt_latest(self, clause: Clause, confidence: float) -> None:
        """A "just kidding" covers its own sentence, or the one before when it stands alone."""
        for index in reversed(range(len(self._entries))):
            sentence, claim = self._entries[index]
            between = self._passage.folded[sentence.end : clause.sentence.start]
            if sentence != self._entries[-1][0] or between.strip() or claim.confidence <= confidence:
                return
            self._entries[index] = (sentence, replace(claim, confidence=confidence))

    def claims(self) -> list[Claim]:
        """A later claim takes the place of an earlier one that it repeats or contradicts."""
        kept: dict[object, Claim] = {}
        for _, claim in self._entries:
            one_value = self._attributes[claim.attribute].single and claim.holds
            key = (claim.about, claim.attribute, None if one_value else fold(claim.value))
            if key not in kept or claim.confidence >= kept[key].confidence:
                kept.pop(key, None)
                kept[key] = claim
        named = {claim.about.relationship for claim in kept.values() if claim.about and claim.about.name}
        # "I have a friend, she is called Ana" brings in one person, not two.
        said = [claim for claim in kept.values() if not (_is_nameless_introduction(claim) and claim.value in named)]
        return [each for claim in said for each in (claim, *self._also_ended(claim))]

    def _also_ended(self, claim: Claim) -> list[Claim]:
        """Nothing here knows whether "I gave up Italian" ends a habit, a goal or a bare quote."""
        reaches = () if claim.holds or not claim.value else self._attributes[claim.attribute].reaches
        return [replace(claim, attribute=attribute) for attribute in reaches]


def _is_nameless_introduction(claim: Claim) -> bool:
    return claim.attribute == "relationship" and claim.about is not None and claim.about.name is None
