"""Adding, correcting and removing facts."""

from dataclasses import replace
from datetime import datetime

from zhiji.errors import InvalidInputError
from zhiji.facts import inference
from zhiji.facts.intake import context_of, learn, set_value
from zhiji.privacy.copies import drop_briefs
from zhiji.privacy.covers import shown_fact
from zhiji.privacy.hiding import delete_fact, set_private, take_back
from zhiji.reader.claims import Claim
from zhiji.reader.reading import Reader
from zhiji.recall.indexer import Indexer
from zhiji.storage.account import Account, find
from zhiji.storage.fact_history import end_fact
from zhiji.storage.fact_index import current_facts, last_active, public_fact
from zhiji.storage.records import ALWAYS_SHARED, Statement, StoredFact, StoredPerson
from zhiji.storage.shard import Room, Shard
from zhiji.text.attributes import PLANS, attribute_of
from zhiji.text.inputs import checked_choice, checked_id, checked_time
from zhiji.types import GUESS_CONFIDENCE, USABLE_CONFIDENCE, Fact, Source


class Profile:
    """`user.profile`. Calls that name a fact raise `NotFoundError` when there is none with that id."""

    def __init__(self, account: Account, indexer: Indexer, reader: Reader) -> None:
        self._account = account
        self._indexer = indexer
        self._reader = reader

    def add(
        self, text: str, *, source: str = Source.MANUAL, confidence: float | None = None, at: datetime | None = None
    ) -> list[Fact]:
        """Stores the facts in a sentence, or the sentence whole when no typed fact is found in it.

        With `source="inferred"` it is a guess, and waits for confirmation unless `confidence` is 0.8 or more.
        """
        text, at, origin = (
            self._account.storable(text, "fact"),
            checked_time(at),
            checked_choice(source, Source, "source"),
        )
        confidence = (GUESS_CONFIDENCE if origin == Source.INFERRED else 1.0) if confidence is None else confidence
        if not 0 <= confidence <= 1:
            raise InvalidInputError(f"The confidence must be from 0 to 1, not {confidence}.")
        (passage,) = self._indexer.read([text])
        with self._account.learning() as shard:
            context = context_of(self._account, shard, at)
            claims = [claim for claim in self._reader.read(passage, context).claims if not claim.only_names]
            if len(claims) == 1:  # Nothing that was typed is lost to a shorter quote.
                claims = [replace(claims[0], quote=text)]
            if not any(claim.holds and claim.value for claim in claims):
                claims.append(Claim("note", text, text, confidence))
            claims = [
                replace(claim, confidence=confidence, believed_from=USABLE_CONFIDENCE, change=True) for claim in claims
            ]
            facts = [
                learn(self._account.resources, shard, claim, passage, Statement(claim.quote, at), source=origin)
                for claim in claims
            ]
            return [self._public(shard, fact) for fact in facts if fact]

    def set(self, attribute: str, value: str, *, person_id: str | None = None, at: datetime | None = None) -> Fact:
        """Stores a value for an attribute such as `timezone` or `allergy`, of the user or of one of their people."""
        attribute, value = checked_id(attribute, "attribute").strip().lower(), self._account.storable(value, "value")
        with self._account.learning() as shard:
            if person_id is not None:
                find(shard, StoredPerson, person_id, "person")
            fact = set_value(
                self._account.resources, self._indexer, shard, attribute, value, checked_time(at), person_id=person_id
            )
            return self._public(shard, fact)

    def get(self, fact_id: str) -> Fact:
        with self._account.read() as shard:
            return self._public(shard, _fact(shard, fact_id))

    def edit(self, fact_id: str, value: str, *, at: datetime | None = None) -> Fact:
        """Returns the fact that replaces it; the old one stays in its history."""
        value, at = self._account.storable(value, "value"), checked_time(at)
        with self._account.write() as shard:
            old = _fact(shard, fact_id)
            new = set_value(
                self._account.resources,
                self._indexer,
                shard,
                old.attribute,
                value,
                at,
                person_id=old.person_id,
                like=old,
            )
            if new.id != old.id:
                end_fact(shard, old, at, new.id)
                if old.attribute in PLANS:
                    new = shard.update(new, plan_id=old.plan_id or old.id, is_done=old.is_done)
            if old.private:
                new = set_private(self._account.resources, shard, new, True)
            drop_briefs(shard)
            return self._public(shard, new)

    def confirm(self, fact_id: str) -> Fact:
        with self._account.write() as shard:
            fact = _fact(shard, fact_id)
            inference.confirm(shard, fact, attribute_of(self._account.resources, fact.attribute))
            return self._public(shard, _fact(shard, fact_id))

    def reject(self, fact_id: str, *, at: datetime | None = None) -> None:
        """It was never true. What it replaced holds again, and a rejected yes-or-no guess becomes a firm "no"."""
        with self._account.write() as shard:
            fact = _fact(shard, fact_id)
            resources = self._account.resources
            inference.reject(resources, shard, fact, attribute_of(resources, fact.attribute), checked_time(at))
        self._indexer.catch_up(self._account)

    def undo(self, fact_id: str, message_id: str) -> None:
        """Takes back what one message added to a fact. If no other has said it, the fact is rejected."""
        with self._account.write() as shard:
            take_back(self._account.resources, shard, _fact(shard, fact_id), message_id)
        self._indexer.catch_up(self._account)

    def shareable(self) -> list[Fact]:
        """The current facts that a model may see: no guess, nothing private, and no word of anything hidden."""
        resources = self._account.resources
        with self._account.read() as shard:
            facts = current_facts(resources, shard, now := last_active(shard))
            usable = (fact for fact in facts if fact.is_usable(attribute_of(resources, fact.attribute), now))
            return [shown_fact(resources, shard, fact) for fact in usable]

    def set_private(self, fact_id: str, private: bool = True) -> Fact:
        """A private fact is listed, but its words reach no brief, recall, summary or hidden model call."""
        with self._account.write() as shard:
            fact = self._public(shard, set_private(self._account.resources, shard, _fact(shard, fact_id), private))
        self._indexer.catch_up(self._account)
        return fact

    def share(self, fact_id: str, shared: bool = True) -> Fact:
        """Lets all of their spaces know its value, or keeps it to the space that it came from again."""
        with self._account.write() as shard:
            fact = _fact(shard, fact_id)
            if fact.person_id or shard.room.speaker:
                raise InvalidInputError("Only the person's own facts can be shared between their spaces.")
            if fact.attribute in ALWAYS_SHARED and not shared:
                raise InvalidInputError(f"Every space knows the person's {', '.join(ALWAYS_SHARED)}.")
            if shared != fact.is_shared:
                home = shard.enter(Room(fact.shared_from or "")) if fact.is_shared else shard
                fact = home.update(fact, shared_from=shard.room.space if shared else None)
                drop_briefs(shard)
            return self._public(shard, fact)

    def delete(self, fact_id: str) -> None:
        """Erases the fact with its earlier edits, and cuts its quote out of the stored messages."""
        with self._account.write() as shard:
            delete_fact(self._account.resources, shard, _fact(shard, fact_id))
        self._indexer.catch_up(self._account)

    def history(self, fact_id: str) -> list[Fact]:
        """The fact with those that it replaced and those that replaced it, oldest first."""
        with self._account.read() as shard:
            facts, line = list(shard.table(StoredFact)), {fact_id: _fact(shard, fact_id)}
            while linked := [fact for fact in facts if fact.id not in line and _is_linked(fact, line)]:
                line |= {fact.id: fact for fact in linked}
            ordered = sorted(line.values(), key=lambda fact: (fact.ended_at is None, fact.said.at))
            return [self._public(shard, fact) for fact in ordered]

    def _public(self, shard: Shard, fact: StoredFact) -> Fact:
        return public_fact(self._account.resources, shard, fact)


def _fact(shard: Shard, fact_id: str) -> StoredFact:
    return find(shard, StoredFact, fact_id, "fact")


def _is_linked(fact: StoredFact, line: dict[str, StoredFact]) -> bool:
    return fact.replaced_by in line or any(known.replaced_by == fact.id for known in line.values())
