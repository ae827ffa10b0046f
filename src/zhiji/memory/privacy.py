"""Making a fact private, and taking one back. Its words are then covered wherever they stand."""

from msgspec.structs import replace

from zhiji.memory.covering import longest_first, stretches_of, telling_words, to_withhold
from zhiji.memory.episodes import Episode, covered, rewrite
from zhiji.memory.facts import StoredFact
from zhiji.memory.forget_subject import names_in
from zhiji.memory.merging import comparable, reinstate_predecessors
from zhiji.memory.people import RELATIONSHIP, words_for
from zhiji.memory.preferences import take_back_preferences
from zhiji.memory.profile import attribute_of
from zhiji.memory.recall.wording import content_words
from zhiji.memory.removal import drop_copies, remove, with_dependants
from zhiji.memory.tombstones import bury, refuse
from zhiji.records import Source
from zhiji.resources import Resources
from zhiji.storage.shard import Shard
from zhiji.understand.text import fold

# In a value of so few words, each one tells what it is about.
_FEW_WORDS = 3


def set_private(resources: Resources, shard: Shard, fact: StoredFact, private: bool) -> StoredFact:
    versions = [replace(one, giveaways=_giveaways(resources, one)) for one in _versions(shard, fact)]
    for version in versions:
        shard.update(version, private=private, giveaways=version.giveaways if private else ())
    changed = []
    for episode, stretches in _telling_stretches(resources, shard, versions):
        withheld = {*episode.withheld, *stretches} if private else set(episode.withheld) - stretches
        changed.append(rewrite(shard, episode, withheld=to_withhold(shard, episode.text, withheld)))
    drop_copies(shard, changed)
    return shard.table(StoredFact)[fact.id]


def reject_fact(resources: Resources, shard: Shard, fact: StoredFact) -> None:
    """It was never true. The transcript stays whole, and what the fact replaced holds again."""
    reinstate_predecessors(shard, fact)
    _remove_facts(resources, shard, [fact], for_good=False)


def delete_fact(resources: Resources, shard: Shard, fact: StoredFact) -> None:
    """With its earlier versions. Its words are cut out where it was said, and covered elsewhere."""
    _remove_facts(resources, shard, _versions(shard, fact), for_good=True)


def take_back(resources: Resources, shard: Shard, fact: StoredFact, message_id: str) -> None:
    """Leaves a fact as it would be if that message had not said it."""
    own = [said for said in fact.statements if said.message_id == message_id]
    others = tuple(said for said in fact.statements if said not in own)
    if not others:
        reject_fact(resources, shard, fact)
    elif own:
        if fact.said in own and (before := own[0].before):
            fact = replace(fact, value=before.value, key=comparable(before.value), confidence=before.confidence)
        shard.update(fact, statements=others)
        sources = filter(None, [shard.table(Episode).get(message_id)])
        drop_copies(shard, [_cover(shard, source, {said.quote for said in own}) for source in sources])


def withdraw_message(resources: Resources, shard: Shard, episode: Episode) -> None:
    """Takes back all that it taught. It stays in the transcript, with its replies, but no model sees it again."""
    for fact in shard.table(StoredFact):
        if any(said.message_id == episode.id for said in fact.statements):
            take_back(resources, shard, fact, episode.id)
    take_back_preferences(shard, episode.at)
    said = with_dependants(shard, [shard.table(Episode)[episode.id]]).values()
    drop_copies(shard, [_cover(shard, one, {one.text}) for one in said if isinstance(one, Episode)])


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
    remove(shard, (record for record in resting if not isinstance(record, Episode)), for_good=for_good)
    for fact in facts:
        for said in fact.statements:
            refuse(shard, fact.attribute, said.quote, said.at)
    spared = _cover_in_facts(resources, shard, facts, cut_in=set(direct) if for_good else set())
    changed = []
    for episode, stretches in found:
        if for_good and episode.id in direct:
            changed.append(_cut(shard, episode, stretches))
        elif episode.id in direct or episode.id not in spared:
            changed.append(_cover(shard, episode, stretches))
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


def _cover(shard: Shard, episode: Episode, stretches: set[str]) -> Episode:
    return rewrite(shard, episode, withheld=longest_first([*episode.withheld, *stretches]))


def _cut(shard: Shard, episode: Episode, stretches: set[str]) -> Episode:
    """What is left of a reply that is covered whole stays covered."""
    bury(shard, episode)
    whole = {episode.text} & stretches if episode.is_assistant else set()
    text = covered(episode.text, longest_first(stretches - whole))
    kept = [text] if whole else [stretch for stretch in episode.withheld if stretch in text]
    return rewrite(shard, episode, text=text, withheld=tuple(kept))


def _giveaways(resources: Resources, fact: StoredFact) -> tuple[str, ...]:
    """What names the same thing in other messages: "Biscuit" for "cat called Biscuit", "mum" for "mother"."""
    if fact.attribute == RELATIONSHIP:
        return tuple(word for word in words_for(resources, fact.value) if len(word) > 1)
    if fact.key in ("yes", "no") or fact.attribute == "timezone":
        return ()
    words = content_words(resources, fact.key)
    return tuple(sorted({*names_in(resources, fact), *(words if len(words) <= _FEW_WORDS else ())}))


def _exchanges(shard: Shard, facts: list[StoredFact]) -> dict[str, Episode]:
    """The messages that stated the facts, the replies to those, and the check-ins that raised them."""
    stated = (shard.table(Episode).get(said.message_id) for fact in facts for said in fact.statements)
    found = with_dependants(shard, [*facts, *filter(None, stated)]).values()
    return {record.id: record for record in found if isinstance(record, Episode)}


def _telling_stretches(resources: Resources, shard: Shard, facts: list[StoredFact]) -> list[tuple[Episode, set[str]]]:
    """Each message that gives the facts away, and where.

    A reply is covered whole if it may tell them in other words: it names none, or they are of health or money.
    """
    is_sensitive = any(attribute_of(resources, fact.attribute).sensitive for fact in facts)
    words, direct = [word for fact in facts for word in telling_words(fact)], _exchanges(shard, facts)
    quotes = [fold(said.quote) for fact in facts for said in fact.statements]
    found = []
    for episode in shard.table(Episode):
        is_direct = episode.id in direct
        stretches = stretches_of(episode.text, words + quotes if is_direct and not episode.is_assistant else words)
        if is_direct and episode.is_assistant and (is_sensitive or not stretches):
            stretches.add(episode.text)
        if stretches:
            found.append((episode, stretches))
    return found
