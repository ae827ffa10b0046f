"""Notices the topics that a person raises, in a live turn or in imported history."""

from collections.abc import Sequence

from zhiji.interests.bank import Bank, topic_bank
from zhiji.mood.feelings import feeling_strength, is_low, is_upset
from zhiji.reader.moments import SCANNED_CHARACTERS, says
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
    if len(passage.folded) > SCANNED_CHARACTERS or message.withheld:
        return
    if is_upset(resources, reading) if answered == _PASTIMES else is_low(reading.mood):
        return
    topics = bank.raised_in(passage.folded)
    if not 0 < len(topics) <= _MOST_TOPICS:
        return
    # Asked about pastimes, someone who tells of a chess set is telling of chess.
    claims = (one for one in reading.claims if answered != _PASTIMES or one.attribute not in ("possession", "note"))
    in_facts = {key for claim in claims for key in bank.raised_in(fold(claim.quote))}
    doings = _doings(bank, learnt)
    for key, word in topics.items():
        if key == answered or not any(start <= word.start < end for start, end in reading.own):
            continue
        sentence = next(passage.folded[start:end] for start, end in passage.sentences if word.start < end)
        if any(says(resources, sign, sentence) for sign in ("distress", "brush_off", "someone_else")):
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
