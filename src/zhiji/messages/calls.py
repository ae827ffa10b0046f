"""Past conversations and moods."""

from datetime import datetime

from zhiji.errors import InvalidInputError, NotFoundError
from zhiji.messages.summaries import conversations, put_summary
from zhiji.privacy.hiding import withdraw_message
from zhiji.privacy.removal import remove, with_dependants
from zhiji.reader.fusion import VALENCES
from zhiji.reader.moments import Moment
from zhiji.storage.account import Account, find
from zhiji.storage.fact_index import local_day
from zhiji.storage.records import StoredMessage, Summary, Turn
from zhiji.storage.timeline import Timeline
from zhiji.text.inputs import checked_choice, checked_id, checked_time, clean_field
from zhiji.text.spelling import fold
from zhiji.types import Brief, Conversation, DatedMood, Emotion, Message, Mood, Valence

_GIVEN_INTENSITY = 0.5


class History:
    """`user.history`."""

    def __init__(self, account: Account) -> None:
        self._account = account

    def conversations(self) -> list[Conversation]:
        """Newest first, each with its summary."""
        with self._account.read() as shard:
            return conversations(shard)

    def messages(self, session: str | None = None, *, last: int | None = None) -> list[Message]:
        """One conversation, or all, oldest first, or only the `last` few. Private stretches are in it."""
        with self._account.read() as shard:
            timeline = shard.view(Timeline)
            messages = timeline.messages if session is None else timeline.sessions.get(session, [])
            return [message.public for message in messages[0 if last is None else max(len(messages) - last, 0) :]]

    def message(self, message_id: str) -> Message:
        with self._account.read() as shard:
            return find(shard, StoredMessage, message_id, "message").public

    def search(self, words: str) -> list[Message]:
        """The messages that hold every word, newest first. Private stretches are searched, so it is not for a model."""
        wanted = fold(clean_field(words, "search")).split()
        with self._account.read() as shard:
            messages = shard.view(Timeline).messages[::-1]
        return [message.public for message in messages if all(map(fold(message.text).__contains__, wanted))]

    def brief(self, message_id: str) -> Brief:
        """The brief of the turn that a message or a reply belongs to."""
        with self._account.read() as shard:
            for turn in shard.table(Turn):
                if turn.brief and message_id in (turn.message_id, turn.reply_id):
                    return turn.brief
        raise NotFoundError(
            "That brief is no longer kept: only the latest are, until something is forgotten or hidden."
        )

    def moods(self, since: datetime | None = None) -> list[DatedMood]:
        """Of the messages that showed a feeling, oldest first."""
        since = since and checked_time(since)
        with self._account.read() as shard:
            return [
                DatedMood(one.at, one.feeling, local_day(shard, self._account.settings, one.at), one.id)
                for one in shard.view(Timeline).messages
                if one.feeling and not _is_courtesy(one, one.feeling) and (since is None or one.at >= since)
            ]

    def set_mood(self, message_id: str, label: str) -> None:
        """Corrects how they felt in a message; "neutral" says that they felt nothing much. No reading replaces it."""
        emotion = checked_choice(label, Emotion, "mood")
        with self._account.write() as shard:
            message = find(shard, StoredMessage, message_id, "message")
            if message.is_assistant:
                raise InvalidInputError("Only the person's own messages have a mood.")
            intensity = max(message.feeling.intensity if message.feeling else 0, _GIVEN_INTENSITY)
            mood = Mood(emotion, VALENCES[emotion], confidence=1.0, intensity=intensity)
            shard.update(message, feeling=None if emotion == Emotion.NEUTRAL else mood, is_feeling_given=True)

    def set_summary(self, session: str, text: str, *, at: datetime | None = None) -> None:
        session, text = checked_id(session, "session"), self._account.storable(text, "summary")
        with self._account.learning() as shard:
            put_summary(shard, session, text, checked_time(at))

    def withdraw(self, message_id: str) -> None:
        """Erases a message with its replies, and takes back what it taught, as before sending an edited one."""
        with self._account.write() as shard:
            withdraw_message(self._account.resources, shard, find(shard, StoredMessage, message_id, "message"))
            remove(shard, with_dependants(shard, [shard.table(StoredMessage)[message_id]]).values())

    def clear(self, session: str | None = None) -> int:
        """Erases the messages and summary of one conversation, or of all, and says how many. Facts stay."""
        with self._account.write() as shard:
            messages = [message for message in shard.table(StoredMessage) if session in (None, message.session)]
            summaries = [summary for summary in shard.table(Summary) if session in (None, summary.session)]
            remove(shard, with_dependants(shard, [*reversed(messages), *summaries]).values())
        return len(messages)


def _is_courtesy(message: StoredMessage, mood: Mood) -> bool:
    """Thanks read as joy, but say nothing of how the day went."""
    is_polite = mood.valence == Valence.NEUTRAL or message.moment == Moment.THANKS
    return mood.label == Emotion.JOY and is_polite and not message.is_feeling_given
