"""Stores one message and what was read from it. Live turns and imported history both come through here."""

from dataclasses import replace
from datetime import datetime
from itertools import islice

from msgspec import structs

from zhiji.memory import inference
from zhiji.memory.covering import to_withhold
from zhiji.memory.episodes import Episode, Timeline, Unread
from zhiji.memory.facts import FactIndex, Statement, StoredFact, local_day, zone_of
from zhiji.memory.merging import comparable, merge, withdraw
from zhiji.memory.people import Contact, known_names, resolve
from zhiji.memory.preferences import current_preferences, set_preferences
from zhiji.memory.privacy import set_private
from zhiji.memory.profile import attribute_of
from zhiji.memory.recall.trace import trace_of
from zhiji.memory.tombstones import is_refused
from zhiji.pipeline.core import Core
from zhiji.records import USABLE_CONFIDENCE, Emotion, Message, Mood, Role, Source, Valence
from zhiji.storage.shard import Shard, new_id
from zhiji.understand.claims import Claim, Someone, relationships
from zhiji.understand.passage import Context, Passage
from zhiji.understand.preferences import Preferences
from zhiji.understand.reading import Reading
from zhiji.understand.text import Span

_RECENT_MESSAGES = 6


def context_of(core: Core, shard: Shard, at: datetime, session: str | None = None) -> Context:
    """With no `session`, the text stands alone."""
    recent = list(islice(shard.view(Timeline).before(at, session), _RECENT_MESSAGES)) if session else []
    own = [episode for episode in recent if episode.role == Role.USER]
    return Context(
        at=at,
        zone=zone_of(shard, core.settings, at),
        last_reply=recent[0].text if recent and recent[0].role == Role.ASSISTANT else None,
        recent_moods=[episode.feeling or Mood() for episode in reversed(own)],
        known_names=known_names(shard),
        just_said=_claims_of(shard, own[0]) if own else (),
    )


def _claims_of(shard: Shard, episode: Episode) -> list[Claim]:
    claims = []
    for fact in shard.view(FactIndex).last_said_in(episode.id):
        if fact.ended_at is None and fact.confidence >= USABLE_CONFIDENCE:
            contact = shard.table(Contact).get(fact.person_id)
            about = Someone(contact.relationship, contact.name) if contact else None
            claims.append(Claim(fact.attribute, fact.value, fact.said.quote, fact.confidence, fact.topic, about))
    return claims


def remember(
    core: Core,
    shard: Shard,
    message: Message,
    searchable: Passage,
    reading: Reading | None = None,
    *,
    request: str | None = None,
    reply_to: str | None = None,
    fact_id: str | None = None,
    is_history: bool = False,
) -> tuple[Episode, list[StoredFact]]:
    """`message` has its id and session. `searchable` is its passage as recall's encoder read it.

    History may hold the very message from which a removed fact was read. A live turn is always a new statement.
    """
    assert message.id and message.session
    claims = reading.claims if reading else []
    refused = [claim for claim in claims if is_history and is_refused(shard, claim.attribute, claim.quote, message.at)]
    withheld = to_withhold(shard, message.text, [claim.quote for claim in refused])
    day = local_day(shard, core.settings, message.at)
    episode = shard.put(
        Episode(
            id=message.id,
            role=Role(message.role),
            text=message.text,
            at=message.at,
            session=message.session,
            order=shard.view(Timeline).next_order,
            name=message.name,
            reply_to=reply_to,
            fact_id=fact_id,
            feeling=_worth_keeping(reading.mood) if reading else None,
            request=request,
            trace=None if withheld else trace_of(core.resources, searchable, day),
            withheld=withheld,
            states_fact=any(claim.confidence >= USABLE_CONFIDENCE and claim.about is None for claim in claims),
        )
    )
    if withheld or not searchable.encoding.complete:
        shard.put(Unread(id=episode.id))
    if reading is None:
        return episode, []
    set_preferences(shard, preference_changes(shard, reading.preferences), message.at)
    learnt = [
        learn(
            core,
            shard,
            claim,
            reading.passage,
            Statement(claim.quote, episode.at, episode.id, episode.session),
            mood=episode.mood,
        )
        for claim in claims
        if claim not in refused
    ]
    facts = shard.table(StoredFact)
    return episode, [facts[fact_id] for fact_id in dict.fromkeys(fact.id for fact in learnt if fact)]


def preference_changes(shard: Shard, said: Preferences) -> dict[str, str | None]:
    held = current_preferences(shard)
    return {name: None for name, value in said.withdrawn.items() if held.get(name) == value} | said.lasting


def propose(
    core: Core,
    claim: Claim,
    passage: Passage,
    said: Statement,
    source: Source,
    *,
    mood: Emotion = Emotion.NEUTRAL,
    person_id: str | None = None,
) -> StoredFact:
    """A claim as a fact, not yet stored. `passage` holds its quote."""
    attribute = attribute_of(core.resources, claim.attribute)
    start = passage.text.find(claim.quote)
    span = Span(start, start + len(claim.quote)) if start >= 0 else None
    label = f"{attribute.en} {attribute.zh}"
    return StoredFact(
        id=new_id(),
        person_id=person_id,
        attribute=claim.attribute,
        value=claim.value,
        key=comparable(claim.value),
        statements=(said,),
        source=source,
        confidence=claim.confidence,
        topic=claim.topic,
        mood=mood,
        on=claim.on,
        trace=trace_of(core.resources, passage, said.at.date(), span=span, label=label),
    )


def retraced(core: Core, fact: StoredFact) -> StoredFact:
    """With a trace of the quote that it has now."""
    (passage,) = core.indexer.read([fact.said.quote])
    claim = Claim(fact.attribute, fact.value, fact.said.quote, fact.confidence)
    return structs.replace(fact, trace=propose(core, claim, passage, fact.said, fact.source).trace)


def learn(
    core: Core,
    shard: Shard,
    claim: Claim,
    passage: Passage,
    said: Statement,
    *,
    source: Source = Source.STATED,
    mood: Emotion = Emotion.NEUTRAL,
    person_id: str | None = None,
) -> StoredFact | None:
    """Merges one claim. `person_id` names its subject where the caller already knows who that is."""
    if claim.about and not person_id:
        person_id = resolve(shard, claim.about, relationships(core.resources), said.at).id
    is_sure = claim.confidence >= USABLE_CONFIDENCE
    if is_sure and person_id is None and _corrects_a_guess(shard, claim, said.at):
        inference.weaken(shard, claim.attribute)
        claim = replace(claim, confidence=1.0)
    fact = propose(core, claim, passage, said, source, mood=mood, person_id=person_id)
    if claim.holds:
        private = list(shard.view(FactIndex).private)
        merged = merge(shard, fact, attribute_of(core.resources, claim.attribute), change=claim.change)
        replaced = (shard.table(StoredFact)[fact_id].replaced_by for fact_id in private)
        if merged and source == Source.MANUAL and (merged.private or merged.id in replaced):
            return set_private(core.resources, shard, merged, True)  # Editing a private fact keeps it private.
        return merged
    if is_sure:
        withdraw(shard, fact)
    return None


def _corrects_a_guess(shard: Shard, claim: Claim, at: datetime) -> bool:
    return any(
        fact.source == Source.INFERRED
        and fact.said.at <= at
        and (not claim.holds or fact.key != comparable(claim.value))
        for fact in shard.view(FactIndex).standing(None, claim.attribute)
    )


def _worth_keeping(mood: Mood) -> Mood | None:
    """The cause is left out: it is a second copy of the person's words."""
    is_plain = mood.label == Emotion.NEUTRAL and mood.valence == Valence.NEUTRAL and not (mood.strain or mood.concern)
    return None if is_plain else replace(mood, cause=None)
