"""A log's only named speaker is taken for the user. When a second turns up, that may have to be taken back."""

from zhiji.checkins.follow_ups import close_past_events
from zhiji.facts.intake import context_of, learn
from zhiji.facts.misreadings import is_settled, unread
from zhiji.facts.reply_preferences import set_preferences
from zhiji.messages.speakers import own_name_facts
from zhiji.messages.transcript import read_from
from zhiji.privacy.removal import discard
from zhiji.reader.reading import Reader
from zhiji.recall.indexer import MESSAGE_TOKENS, Indexer
from zhiji.storage.account import Account
from zhiji.storage.fact_index import FactIndex
from zhiji.storage.records import ReplyPreferences, Statement, StoredFact, StoredMessage, StoredPerson, Touch
from zhiji.storage.shard import Shard
from zhiji.storage.timeline import Timeline
from zhiji.text.inputs import checked_time
from zhiji.text.spelling import fold


def meet_speaker(account: Account, shard: Shard, indexer: Indexer, reader: Reader, name: str, session: str) -> None:
    """Call it before storing a named message. Unless the first speaker is the user, their facts move to them."""
    timeline = shard.view(Timeline)
    speakers = timeline.speakers
    if len(speakers) != 1 or not speakers.isdisjoint({fold(name), fold(account.user_id)}):
        return
    (first,) = speakers
    said = {one.id: one for one in timeline.messages if not one.is_assistant and fold(one.name or "") == first}
    if _is_the_users_name(shard, first, said, session):
        return
    _take_back(account, shard, said)
    for message in said.values():
        (passage,) = indexer.read([message.text], MESSAGE_TOKENS)
        context = context_of(account, shard, message.at, message.session, before=message)
        reading = reader.read_from_log(passage, context, message.name)
        stored = shard.update(shard.table(StoredMessage)[message.id], **read_from(reading))
        for claim in (claim for claim in reading.claims if claim.quote in stored.visible):
            statement = Statement(claim.quote, stored.at, stored.id, stored.session)
            if fact := learn(account.resources, shard, claim, passage, statement, mood=stored.mood):
                close_past_events(shard, [fact], checked_time(None).date())


def _is_the_users_name(shard: Shard, name: str, said: dict[str, StoredMessage], session: str) -> bool:
    """Anyone in a group may introduce themselves. It counts from an earlier chat of their own with the assistant."""
    facts = [fact for fact in own_name_facts(shard) if fold(fact.value) == name]
    sources = [said.get(statement.message_id or "") for fact in facts for statement in fact.statements]
    return any(is_settled(shard, fact) for fact in facts) or any(
        source is None
        or (
            source.session != session and any(one.is_assistant for one in shard.view(Timeline).sessions[source.session])
        )
        for source in sources
    )


def _take_back(account: Account, shard: Shard, said: dict[str, StoredMessage]) -> None:
    facts, order = shard.table(StoredFact), {message_id: place for place, message_id in enumerate(said)}
    taught = [(one.message_id, fact.id) for fact in facts for one in fact.statements if one.message_id in said]
    # Newest first, so that each brings back what it replaced.
    for message_id, fact_id in sorted(taught, key=lambda pair: -order[pair[0]]):
        if (fact := facts.get(fact_id)) and not is_settled(shard, fact):
            unread(account.resources, shard, fact, message_id, is_moved=True)
    strangers = [one for one in shard.table(StoredPerson) if one.met_in in said]
    discard(shard, [one for one in strangers if not any(shard.view(FactIndex).about(one.id))])
    discard(shard, [touch for touch in shard.table(Touch) if touch.message_id in said])
    times = {message.at for message in said.values()}
    for name, wish in shard.state(ReplyPreferences).by_name.items():
        if wish.said_at in times:
            set_preferences(shard, {name: wish.before}, wish.said_at, force=True)
