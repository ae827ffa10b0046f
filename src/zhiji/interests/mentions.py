"""Notices the topics that a person raises, in a live turn or in imported history."""

from collections.abc import Sequence

from zhiji.interests.bank import Bank, Scope, topic_bank
from zhiji.interests.questions import kept_asking
from zhiji.interests.scores import bans_in, stance_on, was_removed
from zhiji.mood.feelings import feeling_strength, is_low, is_upset
from zhiji.reader.moments import SCANNED_CHARACTERS, Moment, says
from zhiji.reader.quotes import own_stretches
from zhiji.reader.reading import Reading
from zhiji.resources import Resources
from zhiji.storage.records import Reaction, StoredFact, StoredMessage, Touch
from zhiji.storage.shard import Shard
from zhiji.text.spelling import fold
from zhiji.types import Mood, Valence

# A message that names more topics than this is a list, not an enthusiasm.
_MOST_TOPICS = 3
# Facts of what they do and lean towards, as against what they own or are.
_COUNTED_FROM_THE_FACT = ("habit", "goal")
_DOINGS = ("event", "preference", *_COUNTED_FROM_THE_FACT)
# The check-in that asks what they enjoy. Whatever they name in answer is a liking.
_PASTIMES = "pastimes"


def notice_interests(
    resources: Resources,
    shard: Shard,
    message: StoredMessage,
    reading: Reading,
    learnt: Sequence[StoredFact],
    answered: str | None = None,
) -> None:
    """A topic counts once a conversation. `answered` is the key of what the assistant raised, so they did not."""
    passage, bank = reading.passage, topic_bank(resources)
    if len(passage.folded) > SCANNED_CHARACTERS or message.withheld or reading.bans:
        return
    if is_upset(resources, reading) if answered == _PASTIMES else is_low(reading.mood):
        return
    topics = bank.raised_in(passage.folded)
    if len(topics) > _MOST_TOPICS:
        return
    if reading.moment == Moment.TASK and not reading.looks_back:
        _notice_questions(resources, shard, message)
    if not topics:
        return
    # Asked about pastimes, someone who tells of a chess set is telling of chess.
    claims = (one for one in reading.claims if answered != _PASTIMES or one.attribute not in ("possession", "note"))
    in_facts = {key for claim in claims for key in bank.raised_in(fold(claim.quote))}
    doings = _doings(bank, learnt)
    for key, word in topics.items():
        if key == answered or not any(start <= word.start < end for start, end in reading.own):
            continue
        sentence = next(passage.folded[start:end] for start, end in passage.sentences if word.start < end)
        if not _shows_interest(resources, shard, key, sentence):
            continue
        is_keen = answered == _PASTIMES or says(resources, "eager", sentence) or _delights(bank, reading.mood, key)
        fact = doings.get(key)
        # Likings, habits and goals are counted from the fact, which does not show how keenly it was said.
        if key in in_facts and not (fact and (is_keen or fact.attribute not in _COUNTED_FROM_THE_FACT)):
            continue
        touch = Touch(
            id=touch_id_of(shard, key, message),
            key=key,
            at=message.at,
            reaction=Reaction.EAGER if is_keen else Reaction.MILD,
            message_id=message.id,
            fact_id=fact.id if fact else None,
            angle=bank.angle_in(sentence),
        )
        earlier = shard.table(Touch).get(touch.id)
        if earlier is None or (is_keen and earlier.reaction == Reaction.MILD and earlier.opener_id is None):
            shard.put(touch)


def _notice_questions(resources: Resources, shard: Shard, question: StoredMessage) -> None:
    def counts(key: str, message: StoredMessage) -> bool:
        folded, allowed_at = fold(message.text), stance_on(resources, shard, key, message.at).allowed_at
        if was_removed(shard, key, message.at) or (allowed_at and message.at <= allowed_at):
            return False
        is_own = sum(end - start for start, end in own_stretches(folded, [])) * 2 > len(folded)
        is_calm = not (message.feeling and is_low(message.feeling))
        return is_own and is_calm and message.name == question.name and _shows_interest(resources, shard, key, folded)

    for key, message in kept_asking(resources, shard, question, counts):
        if (touch_id := touch_id_of(shard, key, message)) not in shard.table(Touch):
            shard.put(Touch(id=touch_id, key=key, at=message.at, reaction=Reaction.MILD, message_id=message.id))


def _shows_interest(resources: Resources, shard: Shard, key: str, folded: str) -> bool:
    """Coming back to what they have banned is no sign that they like it."""
    bank = topic_bank(resources)
    if any(Scope(key, None) in bank.meant_by(ban) or bank.covers(ban, folded) for ban in bans_in(shard)):
        return False
    return not any(says(resources, sign, folded) for sign in ("distress", "brush_off", "someone_else"))


def is_their_habit(resources: Resources, learnt: Sequence[StoredFact], key: str) -> bool:
    fact = _doings(topic_bank(resources), learnt).get(key)
    return fact is not None and fact.attribute == "habit"


def _doings(bank: Bank, learnt: Sequence[StoredFact]) -> dict[str, StoredFact]:
    own = (fact for fact in learnt if fact.attribute in _DOINGS and fact.person_id is None)
    return {key: fact for fact in own for key in bank.raised_in(fact.key)}


def _delights(bank: Bank, mood: Mood, key: str) -> bool:
    """Whether the topic is the cause of a strong, good feeling."""
    is_delighted = mood.valence == Valence.POSITIVE and feeling_strength(mood) == "strong"
    return is_delighted and key in bank.raised_in(fold(mood.cause or ""))


def touch_id_of(shard: Shard, key: str, message: StoredMessage) -> str:
    """The day is part of it for hosts that keep one session for ever."""
    return shard.fingerprint(f"touch {key} {message.session} {message.at.date()}")
