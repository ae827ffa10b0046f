"""Stores one message, and learns what was read from it. Live turns and imported history both come through here."""

from dataclasses import replace
from typing import Any

from zhiji.facts.intake import learn, preference_changes
from zhiji.facts.reply_preferences import set_preferences
from zhiji.privacy.covers import to_withhold
from zhiji.privacy.tombstones import is_refused
from zhiji.reader.moments import Moment
from zhiji.reader.passage import Passage
from zhiji.reader.reading import Reading
from zhiji.recall.trace import trace_of
from zhiji.storage.account import Account
from zhiji.storage.fact_index import local_day
from zhiji.storage.records import Statement, StoredFact, StoredMessage, Unread
from zhiji.storage.shard import Shard
from zhiji.storage.timeline import Timeline
from zhiji.types import Emotion, Message, Mood, Role, Valence


def remember(
    account: Account,
    shard: Shard,
    message: Message,
    searchable: Passage,
    reading: Reading | None = None,
    *,
    request: str | None = None,
    reply_to: str | None = None,
    fact_id: str | None = None,
    is_history: bool = False,
) -> tuple[StoredMessage, list[StoredFact]]:
    """`message` has its id and session. `searchable` is its passage as recall's encoder read it.

    History may hold the very message from which a removed fact was read. A live turn is always a new statement.
    """
    assert message.id and message.session
    claims = reading.claims if reading else []
    refused = [claim for claim in claims if is_history and is_refused(shard, claim.attribute, claim.quote, message.at)]
    withheld = to_withhold(shard, message.text, [claim.quote for claim in refused])
    day = local_day(shard, account.settings, message.at)
    stored = shard.put(
        StoredMessage(
            id=message.id,
            role=Role(message.role),
            text=message.text,
            at=message.at,
            session=message.session,
            order=shard.view(Timeline).next_order,
            name=message.name,
            reply_to=reply_to,
            fact_id=fact_id,
            request=request,
            trace=None if withheld else trace_of(account.resources, searchable, day),
            withheld=withheld,
            **(read_from(reading) if reading else {}),
        )
    )
    if withheld or not searchable.encoding.complete:
        shard.put(Unread(id=stored.id))
    if reading is None:
        return stored, []
    set_preferences(shard, preference_changes(shard, reading.preferences), message.at)
    learnt = [
        learn(
            account.resources,
            shard,
            claim,
            reading.passage,
            Statement(claim.quote, stored.at, stored.id, stored.session),
            mood=stored.mood,
        )
        for claim in claims
        if claim not in refused
    ]
    facts = shard.table(StoredFact)
    return stored, [facts[fact_id] for fact_id in dict.fromkeys(fact.id for fact in learnt if fact)]


def read_from(reading: Reading) -> dict[str, Any]:
    """The fields of a stored message that the reader fills."""
    feeling = _worth_keeping(reading.mood)
    return {
        "feeling": feeling,
        "moment": reading.moment if feeling else None,
        "is_sensitive": reading.is_sensitive,
        "is_news": bool(reading.claims or feeling) or reading.is_sensitive or reading.moment == Moment.PERSONAL,
        "states_fact": any(claim.is_believed and not claim.about for claim in reading.claims),
    }


def _worth_keeping(mood: Mood) -> Mood | None:
    """The cause is left out: it is a second copy of the person's words."""
    is_plain = mood.label == Emotion.NEUTRAL and mood.valence == Valence.NEUTRAL and not (mood.strain or mood.concern)
    return None if is_plain else replace(mood, cause=None)
