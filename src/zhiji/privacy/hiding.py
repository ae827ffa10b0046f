"""Making a fact private, and taking one back. Its words are then covered wherever they stand."""

from datetime import datetime

from msgspec.structs import asdict, replace

from zhiji.privacy.copies import drop_copies
from zhiji.privacy.covers import longest_first, stretches_of, telling_words, to_withhold
from zhiji.privacy.removal import discard, remove, unmeet, with_dependants
from zhiji.privacy.subject import names_in
from zhiji.privacy.tombstones import bury, refuse
from zhiji.recall.terms import content_words
from zhiji.resources import Resources
from zhiji.storage.fact_history import reinstate_predecessors
from zhiji.storage.records import Preference, Reminder, ReplyPreferences, StoredFact, StoredMessage, covered
from zhiji.storage.shard import Shard
from zhiji.storage.timeline import rewrite
from zhiji.text.attributes import RELATIONSHIP, attribute_of, words_for
from zhiji.text.spelling import comparable, fold
from zhiji.types import Source

# In a value of so few words, each one tells what it is about.
_FEW_WORDS = 3


def set_private(resources: Resources, shard: Shard, fact: StoredFact, private: bool) -> StoredFact:
    versions = [replace(one, giveaways=_giveaways(resources, one)) for one in _versions(shard, fact)]
    for version in versions:
        shard.update(version, private=private, giveaways=version.giveaways if private else ())
    for space in _knowing(shard, fact):
        changed = []
        for message, stretches in _telling_stretches(resources, space, versions):
            withheld = {*message.withheld, *stretches} if private else set(message.withheld) - stretches
            changed.append(rewrite(space, message, withheld=to_withhold(space, message.text, withheld)))
        drop_copies(space, changed)
    return shard.table(StoredFact)[fact.id]


def reject_fact(resources: Resources, shard: Shard, fact: StoredFact) -> None:
    """It was never true. The transcript stays whole, and what the fact replaced holds again."""
    reinstate_predecessors(shard, fact)
    for space in _knowing(shard, fact):
        _remove_facts(resources, space, [fact], for_good=False)


def delete_fact(resources: Resources, shard: Shard, fact: StoredFact) -> None:
    """With its earlier versions. Its words are cut out where it was said, and covered elsewhere."""
    versions = _versions(shard, fact)
    for space in _knowing(shard, fact):
        _remove_facts(resources, space, versions, for_good=True)


def take_back(resources: Resources, shard: Shard, fact: StoredFact, message_id: str) -> None:
    """Leaves a fact as it would be if that message had not said it."""
    own = [said for said in fact.statements if said.message_id == message_id]
    others = tuple(said for said in fact.statements if said not in own)
    if not others:
        reject_fact(resources, shard, fact)
    elif own:
        if fact.said in own and (before := own[0].before):
            fact = replace(fact, key=comparable(before.value), **asdict(before))
        shard.update(fact, statements=others)
        sources = filter(None, [shard.table(StoredMessage).get(message_id)])
        drop_copies(shard, [_cover(shard, source, {said.quote for said in own}) for source in sources])


def withdraw_message(resources: Resources, shard: Shard, message: StoredMessage) -> None:
    """Takes back all that it taught. It stays in the transcript, with its replies, but no model sees it again."""
    for fact in shard.table(StoredFact):
        if any(said.message_id == message.id for said in fact.statements):
            take_back(resources, shard, fact, message.id)
    _take_back_preferences(shard, message.at)
    unmeet(shard, [message])
    discard(shard, (reminder for reminder in shard.table(Reminder) if reminder.message_id == message.id))
    said = with_dependants(shard, [shard.table(StoredMessage)[message.id]]).values()
    drop_copies(shard, [_cover(shard, one, {one.text}) for one in said if isinstance(one, StoredMessage)])


def _knowing(shard: Shard, fact: StoredFact) -> list[Shard]:
    return shard.spaces() if fact.is_shared else [shard]


def _versions(shard: Shard, fact: StoredFact) -> list[StoredFact]:
    """The fact, and the values that it had before it was edited."""
    versions = [fact]
    for version in versions:
        if version.source == Source.MANUAL:
            earlier = (old for old in shard.table(StoredFact) if old.replaced_by == version.id)
            versions += [old for old in earlier if old not in versions]
    return versions


def _remove_facts(resources: Resources, shard: Shard, facts: list[StoredFact], *, for_good: bool) -> None:
    facts = [replace(fact, giveaways=_giveaways(resources, fact)) for fact in facts]
    found, direct = _telling_stretches(resources, shard, facts), _exchanges(shard, facts)
    resting = with_dependants(shard, facts).values()
    remove(shard, (record for record in resting if not isinstance(record, StoredMessage)), for_good=for_good)
    for fact in facts:
        for said in fact.statements:
            refuse(shard, fact.attribute, said.quote, said.at)
    spared = _cover_in_facts(resources, shard, facts, cut_in=set(direct) if for_good else set())
    changed = []
    for message, stretches in found:
        if for_good and message.id in direct:
            changed.append(_cut(shard, message, stretches))
        elif message.id in direct or message.id not in spared:
            changed.append(_cover(shard, message, stretches))
    drop_copies(shard, changed)


def _cover_in_facts(resources: Resources, shard: Shard, gone: list[StoredFact], cut_in: set[str]) -> set[str | None]:
    """Returns the messages that state a fact which has the same value in its own right."""
    words, keys = {word for fact in gone for word in telling_words(fact)}, {fact.key for fact in gone}
    spared: set[str | None] = set()
    for fact in shard.table(StoredFact):
        if not stretches_of("\n".join(fact.words()), words):
            continue
        in_value = stretches_of(fact.value, words)
        if in_value and (fact.key in keys or attribute_of(resources, fact.attribute).safety):
            spared.update(said.message_id for said in fact.statements)
            continue
        statements = tuple(
            replace(said, quote=covered(said.quote, longest_first(stretches_of(said.quote, words))))
            if said.message_id in cut_in
            else said
            for said in fact.statements
        )
        left = stretches_of("\n".join(said.quote for said in statements), words)
        shard.update(fact, statements=statements, withheld=longest_first([*fact.withheld, *in_value, *left]))
    return spared


def _cover(shard: Shard, message: StoredMessage, stretches: set[str]) -> StoredMessage:
    return rewrite(shard, message, withheld=longest_first([*message.withheld, *stretches]))


def _cut(shard: Shard, message: StoredMessage, stretches: set[str]) -> StoredMessage:
    """What is left of a reply that is covered whole stays covered."""
    bury(shard, message)
    whole = {message.text} & stretches if message.is_assistant else set()
    text = covered(message.text, longest_first(stretches - whole))
    kept = [text] if whole else [stretch for stretch in message.withheld if stretch in text]
    return rewrite(shard, message, text=text, withheld=tuple(kept))


def _giveaways(resources: Resources, fact: StoredFact) -> tuple[str, ...]:
    """What names the same thing in other messages: "Biscuit" for "cat called Biscuit", "mum" for "mother"."""
    if fact.attribute == RELATIONSHIP:
        return tuple(word for word in words_for(resources, fact.value) if len(word) > 1)
    if fact.key in ("yes", "no") or fact.attribute == "timezone":
        return ()
    words = content_words(resources, fact.key)
    return tuple(sorted({*names_in(resources, fact), *(words if len(words) <= _FEW_WORDS else ())}))


def _exchanges(shard: Shard, facts: list[StoredFact]) -> dict[str, StoredMessage]:
    """The messages that stated the facts, the replies to those, and the check-ins that raised them."""
    stated = (shard.table(StoredMessage).get(said.message_id) for fact in facts for said in fact.statements)
    found = with_dependants(shard, [*facts, *filter(None, stated)]).values()
    return {record.id: record for record in found if isinstance(record, StoredMessage)}


def _telling_stretches(
    resources: Resources, shard: Shard, facts: list[StoredFact]
) -> list[tuple[StoredMessage, set[str]]]:
    """Each message that gives the facts away, and where.

    A reply is covered whole if it may tell them in other words: it names none, or the matter is sensitive.
    """
    words, direct = [word for fact in facts for word in telling_words(fact)], _exchanges(shard, facts)
    is_sensitive = any(attribute_of(resources, fact.attribute).sensitive for fact in facts)
    is_sensitive |= any(message.is_sensitive for message in direct.values())
    quotes = [fold(said.quote) for fact in facts for said in fact.statements]
    found = []
    for message in shard.table(StoredMessage):
        is_direct = message.id in direct
        stretches = stretches_of(message.text, words + quotes if is_direct and not message.is_assistant else words)
        if is_direct and message.is_assistant and (is_sensitive or not stretches):
            stretches.add(message.text)
        if stretches:
            found.append((message, stretches))
    return found


def _take_back_preferences(shard: Shard, said_at: datetime) -> None:
    held = shard.state(ReplyPreferences).by_name
    if earlier := {name: Preference(said.before, said_at) for name, said in held.items() if said.said_at == said_at}:
        shard.put(ReplyPreferences(by_name=held | earlier))
