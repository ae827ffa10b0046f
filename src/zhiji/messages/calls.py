"""Past conversations and moods."""

from datetime import datetime

from zhiji.errors import NotFoundError
from zhiji.messages.summaries import conversations, put_summary
from zhiji.privacy.removal import remove, with_dependants
from zhiji.storage.account import Account
from zhiji.storage.records import StoredMessage, Summary, Turn
from zhiji.storage.timeline import Timeline
from zhiji.text.inputs import checked_id, checked_time
from zhiji.types import Brief, Conversation, DatedMood, Message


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
            messages = shard.view(Timeline).messages
            return [DatedMood(e.at, e.feeling) for e in messages if e.feeling and (since is None or e.at >= since)]

    def set_summary(self, session: str, text: str, *, at: datetime | None = None) -> None:
        session, text = checked_id(session, "session"), self._account.storable(text, "summary")
        with self._account.learning() as shard:
            put_summary(shard, session, text, checked_time(at))

    def clear(self, session: str | None = None) -> int:
        """Erases the messages and summary of one conversation, or of all, and says how many. Facts stay."""
        with self._account.write() as shard:
            messages = [message for message in shard.table(StoredMessage) if session in (None, message.session)]
            summaries = [summary for summary in shard.table(Summary) if session in (None, summary.session)]
            remove(shard, with_dependants(shard, [*reversed(messages), *summaries]).values())
        return len(messages)
