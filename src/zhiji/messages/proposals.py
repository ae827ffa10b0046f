"""Checks each change that the chat model proposes against the person's own words, and makes those that stand."""

from contextlib import suppress
from dataclasses import dataclass, replace

from zhiji.errors import InvalidInputError
from zhiji.facts.intake import learn, typed_value
from zhiji.facts.misreadings import doubt, drop, is_settled, unread
from zhiji.facts.owners import absorb, could_be_one, is_meant
from zhiji.privacy.copies import drop_briefs
from zhiji.privacy.tombstones import is_refused
from zhiji.reader.claims import Claim, Mention
from zhiji.reader.quotes import is_within
from zhiji.reader.reading import Reading
from zhiji.resources import Resources
from zhiji.storage.fact_history import end_fact
from zhiji.storage.fact_index import FactIndex
from zhiji.storage.records import WITHHELD, Statement, StoredFact, StoredMessage, StoredPerson
from zhiji.storage.shard import Shard
from zhiji.text.attributes import attribute_of, attributes, relationship_named, relationships, words_for
from zhiji.text.spelling import comparable, fold, mentions
from zhiji.types import USABLE_CONFIDENCE, Role

Known = StoredFact | StoredPerson

_QUOTE_CHARACTERS = 300
_NOTE = "note"


@dataclass(frozen=True)
class Proposal:
    """`number` and `into` count what the model was shown, from 1."""

    quote: str = ""
    action: str = "add"
    number: int | None = None
    into: int | None = None
    attribute: str | None = None
    value: str | None = None
    about: str | None = None


def own_quote(proposal: Proposal, reading: Reading) -> str | None:
    """As it was typed, if it stands in the message in the person's own voice."""
    passage, wanted = reading.passage, fold(proposal.quote.strip())
    start = passage.folded.find(wanted)
    if start < 0 or not 1 < len(wanted) <= _QUOTE_CHARACTERS or WITHHELD in wanted or "?" in wanted:
        return None
    return passage.text[start : start + len(wanted)] if is_within(reading.own, start, start + len(wanted) - 1) else None


@dataclass(frozen=True)
class Change:
    """One proposal whose quote stands in `message`."""

    resources: Resources
    shard: Shard
    known: list[Known]
    proposal: Proposal
    quote: str
    message: StoredMessage
    reading: Reading

    def make(self) -> None:
        match self.proposal.action, self._numbered(self.proposal.number), self._numbered(self.proposal.into):
            case "add", _, _:
                self._add()
            case "correct", StoredFact() as fact, _:
                self._correct(fact)
            case "end", StoredFact() as fact, _ if fact.said.at <= self.message.at:
                self._end(fact, None)
            case "merge", StoredFact() as fact, StoredFact() as kept if fact.id != kept.id:
                self._merge_facts(fact, kept)
            case "merge", StoredPerson() as person, StoredPerson() as kept if person.id != kept.id:
                self._merge_people(person, kept)

    def _numbered(self, number: int | None) -> Known | None:
        """As it is now. Whatever the person has added, confirmed or hidden is out of the model's reach."""
        if number is None or not 0 < number <= len(self.known):
            return None
        if isinstance(shown := self.known[number - 1], StoredPerson):
            return self.shard.table(StoredPerson).get(shown.id)
        fact = self.shard.table(StoredFact).get(shown.id)
        return fact if fact and not fact.ended_at and not is_settled(self.shard, fact) else None

    def _add(self) -> None:
        claim = self._claim(self.proposal.attribute, self.proposal.value, self._mention())
        read = self.shard.view(FactIndex).last_said_in(self.message.id)
        is_noted = any(self.quote in fact.said.quote or fact.said.quote in self.quote for fact in read)
        if claim and not (claim.attribute == _NOTE and is_noted):
            self._learn(claim)

    def _correct(self, fact: StoredFact) -> None:
        """With nothing to put in its place, the message never said it."""
        proposal, person = self.proposal, self.shard.table(StoredPerson).get(fact.person_id)
        owner = Mention(person.relationship, person.name) if person else None
        about = self._mention() if proposal.about else owner
        is_misread = any(said.message_id == self.message.id for said in fact.statements)
        claim = None
        if proposal.attribute or proposal.value or proposal.about:
            claim = self._claim(proposal.attribute or fact.attribute, proposal.value or fact.value, about)
            if claim is None or claim.value == claim.quote != proposal.value or self._is_same(claim, fact):
                return
        if is_misread:
            is_moved = claim is not None and comparable(claim.value) == fact.key and claim.attribute == fact.attribute
            unread(self.resources, self.shard, fact, self.message.id, is_moved=is_moved)
        if claim and (is_misread or fact.said.at < self.message.at):
            learnt = self._learn(replace(claim, topic=fact.topic, on=fact.on, change=not is_misread))
            if learnt and not is_misread and learnt.id != fact.id:
                self._end(self.shard.table(StoredFact)[fact.id], learnt.id)

    def _end(self, fact: StoredFact, successor: str | None) -> None:
        if attribute_of(self.resources, fact.attribute).safety:
            if mentions(fold(self.message.text), fact.key):
                doubt(self.shard, fact)
        elif not fact.ended_at:
            end_fact(self.shard, fact, self.message.at, successor)
            drop_briefs(self.shard)

    def _merge_facts(self, fact: StoredFact, kept: StoredFact) -> None:
        is_quoted = any(mentions(fold(self.quote), one.key) for one in (fact, kept))
        is_alike = (fact.person_id, fact.attribute) == (kept.person_id, kept.attribute)
        if is_quoted and is_alike and not attribute_of(self.resources, fact.attribute).safety:
            statements = sorted({*kept.statements, *fact.statements}, key=lambda said: said.at)
            self.shard.update(kept, statements=tuple(statements), confidence=max(kept.confidence, fact.confidence))
            drop(self.shard, fact)

    def _merge_people(self, person: StoredPerson, kept: StoredPerson) -> None:
        """The quote must speak of both."""

        def is_quoted(one: StoredPerson) -> bool:
            words = [fold(one.name)] if one.name else words_for(self.resources, one.relationship or "")
            return any(mentions(fold(self.quote), word) for word in words)

        if is_quoted(person) and is_quoted(kept) and could_be_one(person, kept, relationships(self.resources)):
            kept = absorb(self.shard, kept, person)
            drop_briefs(self.shard)
            if person.name and person.name != kept.name:
                self._learn(Claim("nickname", person.name, self.quote, USABLE_CONFIDENCE), kept.id)

    def _is_same(self, claim: Claim, fact: StoredFact) -> bool:
        is_same = (claim.attribute, comparable(claim.value)) == (fact.attribute, fact.key)
        return is_same and is_meant(self.resources, self.shard, claim.about, fact.person_id)

    def _mention(self) -> Mention | None:
        about = self.proposal.about
        if not about or fold(about) == Role.USER:
            return None
        relationship = relationship_named(self.resources, about)
        return Mention(relationship) if relationship else Mention(name=about)

    def _claim(self, attribute: str | None, value: str | None, about: Mention | None) -> Claim | None:
        """The value must stand in the quote, and a name in the message or among their people."""
        names = {fold(one.name) for one in self.known if isinstance(one, StoredPerson) and one.name}
        if about and about.name and fold(about.name) not in names and fold(about.name) not in fold(self.message.text):
            return None
        found = fold(self.quote).find(fold(value)) if value else -1
        if found >= 0 and value and attribute and attribute in attributes(self.resources):
            with suppress(InvalidInputError):
                typed = typed_value(self.resources, attribute, self.quote[found : found + len(value)], self.message.at)
                return Claim(attribute, typed, self.quote, USABLE_CONFIDENCE, about=about)
        return Claim(_NOTE, self.quote, self.quote, USABLE_CONFIDENCE, about=about)

    def _learn(self, claim: Claim, person_id: str | None = None) -> StoredFact | None:
        message = self.message
        if is_refused(self.shard, claim.attribute, claim.quote, message.at):
            return None
        said = Statement(claim.quote, message.at, message.id, message.session, by_model=True)
        passage = self.reading.passage
        return learn(self.resources, self.shard, claim, passage, said, mood=message.mood, person_id=person_id)
