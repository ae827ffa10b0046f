"""Past conversations and moods."""

from datetime import datetime

from zhiji.api.base import Scoped
from zhiji.errors import NotFoundError
from zhiji.memory.episodes import Episode, Timeline
from zhiji.memory.removal import remove, with_dependants
from zhiji.memory.summaries import Summary, conversations, put_summary
from zhiji.memory.turns import Turn
from zhiji.pipeline.inputs import checked_id, checked_time
from zhiji.records import Brief, Conversation, DatedMood, Message


class History(Scoped):
    """`user.history`."""

    def conversations(self) -> list[Conversation]:
        """Newest first, each with its summary."""
        with self._read() as shard:
            return conversations(shard)

    def messages(self, session: str | None = None, *, last: int | None = None) -> list[Message]:
        """One conversation, or all, oldest first, or only the `last` few. Private stretches are in it."""
        with self._read() as shard:
            timeline = shard.view(Timeline)
            episodes = timeline.episodes if session is None else timeline.sessions.get(session, [])
            return [episode.message for episode in episodes[0 if last is None else max(len(episodes) - last, 0) :]]

    def brief(self, message_id: str) -> Brief:
        """The brief of the turn that a message or a reply belongs to."""
        with self._read() as shard:
            for turn in shard.table(Turn):
                if turn.brief and message_id in (turn.message_id, turn.reply_id):
                    return turn.brief
        raise NotFoundError(
            "That brief is no longer kept: only the latest are, until something is forgotten or hidden."
        )

    def moods(self, since: datetime | None = None) -> list[DatedMood]:
        """Of the messages that showed a feeling, oldest first."""
        since = since and checked_time(since)
        with self._read() as shard:
            episodes = shard.view(Timeline).episodes
            return [DatedMood(e.at, e.feeling) for e in episodes if e.feeling and (since is None or e.at >= since)]

    def set_summary(self, session: str, text: str, *, at: datetime | None = None) -> None:
        session, text = checked_id(session, "session"), self._storable(text, "summary")
        with self._learning() as shard:
            put_summary(shard, session, text, checked_time(at))

    def clear(self, session: str | None = None) -> int:
        """Erases the messages and summary of one conversation, or of all, and says how many. Facts stay."""
        with self._write() as shard:
            episodes = [episode for episode in shard.table(Episode) if session in (None, episode.session)]
            summaries = [summary for summary in shard.table(Summary) if session in (None, summary.session)]
            remove(shard, with_dependants(shard, [*reversed(episodes), *summaries]).values())
        return len(episodes)
