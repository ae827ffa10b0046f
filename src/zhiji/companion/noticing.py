"""Notices the topics that a person raises, in a live turn or in imported history."""

from zhiji.companion.feelings import is_low
from zhiji.companion.interests import Touch
from zhiji.memory.episodes import Episode
from zhiji.resources import Resources
from zhiji.storage.shard import Shard
from zhiji.understand.moments import SCANNED_CHARACTERS, says
from zhiji.understand.reactions import Reaction
from zhiji.understand.reading import Reading
from zhiji.understand.text import fold
from zhiji.understand.topics import topic_bank
from zhiji.understand.voice import own_words

# A message that names more topics than this is a list, not an enthusiasm.
_MOST_TOPICS = 3


def notice_interests(
    resources: Resources, shard: Shard, episode: Episode, reading: Reading, answered: str | None = None
) -> None:
    """A topic counts once a conversation. `answered` is one that the assistant raised, so they did not."""
    passage, bank = reading.passage, topic_bank(resources)
    if len(passage.folded) > SCANNED_CHARACTERS or is_low(reading.mood) or episode.withheld:
        return
    topics = bank.raised_in(passage.folded)
    if not 0 < len(topics) <= _MOST_TOPICS:
        return
    # What a fact says is read from the fact, so that it lasts no longer than the fact does.
    in_facts = {key for claim in reading.claims for key in bank.raised_in(fold(claim.quote))}
    own = own_words(resources, passage)
    for key, word in topics.items():
        if key == answered or key in in_facts or not any(start <= word.start < end for start, end in own):
            continue
        sentence = next(passage.folded[start:end] for start, end in passage.sentences if word.start < end)
        if any(says(resources, sign, sentence) for sign in ("distress", "brush_off", "someone_else")):
            continue
        reaction = Reaction.EAGER if says(resources, "eager", sentence) else Reaction.MILD
        touch_id = touch_id_of(shard, key, episode)
        earlier = shard.table(Touch).get(touch_id)
        if earlier is None or (earlier.reaction, earlier.opener_id, reaction) == (Reaction.MILD, None, Reaction.EAGER):
            angle = bank.angle_in(sentence)
            shard.put(Touch(id=touch_id, key=key, at=episode.at, reaction=reaction, message_id=episode.id, angle=angle))


def touch_id_of(shard: Shard, key: str, episode: Episode) -> str:
    """The day is part of it for hosts that keep one session for ever."""
    return shard.fingerprint(f"touch {key} {episode.session} {episode.at.date()}")
