"""Turns a claim, or a value that is typed in, into a stored fact."""

from dataclasses import replace
from datetime import datetime
from itertools import islice

import msgspec

from zhiji.errors import InvalidInputError
from zhiji.facts import inference
from zhiji.facts.beliefs import merge, withdraw
from zhiji.facts.changes_of_plan import follow_plan, plan_meant
from zhiji.facts.owners import is_same_name, known_names, may_be_meant, resolve
from zhiji.facts.reply_preferences import current_preferences
from zhiji.privacy.hiding import set_private
from zhiji.privacy.subject import names_in
from zhiji.reader.answers import read_answer
from zhiji.reader.claims import DOUBTFUL, Claim, Mention
from zhiji.reader.passage import Context, Passage
from zhiji.reader.preferences import Preferences
from zhiji.recall.fact_meanings import fact_trace
from zhiji.recall.indexer import Indexer
from zhiji.resources import Resources
from zhiji.storage.account import Account
from zhiji.storage.fact_index import FactIndex, names_of, zone_of
from zhiji.storage.records import Statement, StoredFact, StoredMessage, StoredPerson
from zhiji.storage.shard import Shard, new_id
from zhiji.storage.timeline import Timeline, time_order
from zhiji.text.attributes import GROWTH, PLANS, RELATIONSHIP, attribute_of, relationship_named, relationships
from zhiji.text.dates import read_birthday
from zhiji.text.measurements import checked_measurement
from zhiji.text.spelling import comparable, fold, mentions
from zhiji.text.zones import parse_zone
from zhiji.types import Emotion, PlanState, Role, Source

_RECENT_MESSAGES = 6
_SCANNED_CHARACTERS = 600


def context_of(
    account: Account, shard: Shard, at: datetime, session: str | None = None, before: StoredMessage | None = None
) -> Context:
    """With no `session`, the text stands alone. `before` is the message itself, where it is stored already."""
    earlier = (
        one for one in shard.view(Timeline).before(at, session) if not before or time_order(one) < time_order(before)
    )
    recent = list(islice(earlier, _RECENT_MESSAGES)) if session else []
    own = [message for message in recent if message.role == Role.USER]
    return Context(
        at=at,
        zone=zone_of(shard, account.settings, at),
        last_reply=recent[0].text if recent and recent[0].role == Role.ASSISTANT else None,
        known_names=known_names(shard),
        pet_names={
            name for pet in shard.view(FactIndex).standing(None, "pets") for name in names_in(account.resources, pet)
        },
        people_at_hand=next(filter(None, (_people_in(shard, message) for message in own)), ()),
        just_said=_claims_of(shard, own[0]) if own else (),
    )


def _people_in(shard: Shard, message: StoredMessage) -> list[Mention]:
    told_of = {fact.person_id for fact in shard.view(FactIndex).last_said_in(message.id)}
    folded = fold(message.text[:_SCANNED_CHARACTERS]) if len(shard.table(StoredPerson)) else ""
    people = (
        one
        for one in shard.table(StoredPerson)
        if one.id in told_of or any(mentions(folded, name) for name in names_of(shard, one))
    )
    return [Mention(person.relationship, person.name) for person in people]


def _claims_of(shard: Shard, message: StoredMessage) -> list[Claim]:
    claims = []
    for fact in shard.view(FactIndex).last_said_in(message.id):
        if fact.ended_at is None and fact.is_believed:
            person = shard.table(StoredPerson).get(fact.person_id)
            about = Mention(person.relationship, person.name) if person else None
            claims.append(Claim(fact.attribute, fact.value, fact.said.quote, fact.confidence, fact.topic, about))
    return claims


def preference_changes(shard: Shard, said: Preferences) -> dict[str, str | None]:
    held = current_preferences(shard)
    return {name: None for name, value in said.withdrawn.items() if held.get(name) == value} | said.lasting


def propose(
    resources: Resources,
    claim: Claim,
    passage: Passage,
    said: Statement,
    source: Source,
    *,
    mood: Emotion = Emotion.NEUTRAL,
    person_id: str | None = None,
) -> StoredFact:
    """A claim as a fact, not yet stored. `passage` holds its quote."""
    return StoredFact(
        id=new_id(),
        person_id=person_id,
        attribute=claim.attribute,
        value=claim.value,
        key=comparable(claim.value),
        statements=(said,),
        source=source,
        confidence=claim.confidence,
        believed_from=claim.believed_from,
        topic=claim.topic,
        mood=mood,
        on=claim.on,
        clock=claim.clock,
        is_fresh=claim.is_fresh,
        trace=fact_trace(resources, passage, claim.attribute, said),
    )


def learn(
    resources: Resources,
    shard: Shard,
    claim: Claim,
    passage: Passage,
    said: Statement,
    *,
    source: Source = Source.STATED,
    mood: Emotion = Emotion.NEUTRAL,
    person_id: str | None = None,
    is_edit: bool = False,
) -> StoredFact | None:
    """Merges one claim. `person_id` names its subject where the caller already knows who that is.

    The value of an edit stands as it was typed, even where it repeats another in fewer words.
    """
    said = msgspec.structs.replace(said, space=shard.room.space)
    if claim.about and not person_id:
        theirs, person_id = _attributed(resources, shard, claim, claim.about, passage, said, source)
        if theirs is None:
            return None
        claim = theirs
    is_sure = claim.is_believed
    if is_sure and person_id is None and _corrects_a_guess(shard, claim, said.at):
        inference.weaken(shard, claim.attribute)
        claim = replace(claim, confidence=1.0)
    fact = propose(resources, claim, passage, said, source, mood=mood, person_id=person_id)
    if claim.holds and claim.attribute in PLANS and (meant := plan_meant(resources, shard, claim, fact, passage)):
        return follow_plan(shard, meant, fact, claim.becomes)
    if claim.becomes and (claim.becomes == PlanState.CALLED_OFF or not claim.value):
        return None
    if claim.becomes == PlanState.DONE:  # What has been reached is no goal.
        fact = msgspec.structs.replace(fact, attribute="event", is_done=True)
    if claim.holds:
        private = list(shard.view(FactIndex).private)
        merged = merge(shard, fact, attribute_of(resources, claim.attribute), change=claim.change, nests=not is_edit)
        replaced = (shard.table(StoredFact)[fact_id].replaced_by for fact_id in private)
        if merged and source == Source.MANUAL and (merged.private or merged.id in replaced):
            return set_private(resources, shard, merged, True)  # Editing a private fact keeps it private.
        return merged
    if is_sure:
        withdraw(shard, fact, attribute_of(resources, claim.attribute))
    return None


def _attributed(
    resources: Resources, shard: Shard, claim: Claim, about: Mention, passage: Passage, said: Statement, source: Source
) -> tuple[Claim | None, str]:
    """The claim as it holds of the person who is meant, or None where it adds nothing to having met them."""
    kinds = relationships(resources)
    is_unclear = len(may_be_meant(shard, about, kinds)) > 1
    person = resolve(shard, about, kinds, said.at, said.message_id)
    if claim.only_names and (is_unclear or is_same_name(fold(claim.value), fold(person.name or ""))):
        return None, person.id
    if claim.attribute == RELATIONSHIP:
        return None if is_unclear else replace(claim, value=person.relationship or claim.value, change=True), person.id
    if about.relationship and person.relationship and not shard.view(FactIndex).standing(person.id, RELATIONSHIP):
        related = Claim(RELATIONSHIP, person.relationship, claim.quote, 1.0, "relationships")
        learn(resources, shard, related, passage, said, source=source, person_id=person.id)
    is_guess = is_unclear and source == Source.STATED and not claim.becomes
    return replace(claim, confidence=min(claim.confidence, DOUBTFUL)) if is_guess else claim, person.id


def _corrects_a_guess(shard: Shard, claim: Claim, at: datetime) -> bool:
    return any(
        fact.source == Source.INFERRED
        and fact.said.at <= at
        and (not claim.holds or fact.key != comparable(claim.value))
        for fact in shard.view(FactIndex).standing(None, claim.attribute)
    )


def typed_value(resources: Resources, attribute: str, value: str, at: datetime) -> str:
    """The few attributes that code relies on have one spelling each."""
    if attribute == "timezone":
        return str(parse_zone(fold(value)))
    if attribute == "birthday":
        if birthday := read_birthday(resources, fold(value), at.date()):
            return birthday
        raise InvalidInputError(f"Cannot tell which day {value!r} is. Write it as 1990-03-05, 03-05 or lunar 08-15.")
    if attribute in GROWTH:
        return checked_measurement(attribute, value, at)
    if attribute == RELATIONSHIP:
        return relationship_named(resources, value) or value
    if attribute == "has_children":
        answer = read_answer(resources, fold(value))
        return value if answer is None else "yes" if answer else "no"
    return value


def set_value(
    resources: Resources,
    indexer: Indexer,
    shard: Shard,
    attribute: str,
    value: str,
    at: datetime,
    *,
    person_id: str | None = None,
    like: StoredFact | None = None,
) -> StoredFact:
    """Stores a value by hand, as its own quote. It takes the topic and date of `like`."""
    value = typed_value(resources, attribute, value, at)
    claim = Claim(
        attribute, value, value, 1.0, like.topic if like else "other", change=True, on=like.on if like else None
    )
    claim = replace(claim, clock=like.clock) if like else claim
    (passage,) = indexer.read([value])
    said, is_edit = Statement(value, at), like is not None
    fact = learn(resources, shard, claim, passage, said, source=Source.MANUAL, person_id=person_id, is_edit=is_edit)
    # Only a later measurement overtakes a manual fact.
    return fact or shard.view(FactIndex).with_value(person_id, attribute, comparable(value))[-1]
