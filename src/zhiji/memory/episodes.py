"""Stored messages, and their order in time."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import ClassVar

from zhiji.memory.recall.trace import Trace
from zhiji.records import Emotion, Role
from zhiji.storage.shard import Record, Shard

CONVERSATION_GAP = timedelta(minutes=30)
WITHHELD = "…"


class Episode(Record, frozen=True, kw_only=True):
    KIND: ClassVar[str] = "messages"

    role: Role
    text: str
    at: datetime
    session: str
    order: int = 0  # breaks ties between messages with the same time
    name: str | None = None
    mood: Emotion = Emotion.NEUTRAL
    trace: Trace | None = None
    withheld: tuple[str, ...] = ()  # stretches that private or rejected facts keep out of recall
    outdated: bool = False
    states_fact: bool = False

    @property
    def visible(self) -> str:
        text = self.text
        for stretch in self.withheld:
            text = text.replace(stretch, WITHHELD)
        return text


def _position(episode: Episode) -> tuple[datetime, int]:
    return episode.at, episode.order


def _time(episode: Episode) -> datetime:
    return episode.at


class Timeline:
    """Every message by time, and by conversation."""

    def __init__(self, shard: Shard) -> None:
        self.episodes = sorted(shard.table(Episode), key=_position)
        self.sessions: dict[str, list[Episode]] = {}
        for episode in self.episodes:
            self.sessions.setdefault(episode.session, []).append(episode)
        self.next_order = max((episode.order for episode in self.episodes), default=0) + 1

    @property
    def nbytes(self) -> int:
        return 16 * len(self.episodes) + 200 * len(self.sessions)

    def changed(self, old: Record | None, new: Record | None) -> None:
        if isinstance(old, Episode):
            for row in (self.episodes, self.sessions[old.session]):
                del row[row.index(old, bisect_left(row, _position(old), key=_position))]
            if not self.sessions[old.session]:
                del self.sessions[old.session]
        if isinstance(new, Episode):
            for row in (self.episodes, self.sessions.setdefault(new.session, [])):
                insort(row, new, key=_position)
            self.next_order = max(self.next_order, new.order + 1)

    def before(self, at: datetime, session: str | None = None) -> Iterator[Episode]:
        """Messages up to and including `at`, newest first."""
        row = self.episodes if session is None else self.sessions.get(session, [])
        return (row[index] for index in reversed(range(bisect_right(row, at, key=_time))))

    def session_at(self, at: datetime) -> str:
        """The conversation under way, or a new one after thirty minutes' silence."""
        last = next(self.before(at), None)
        return last.session if last and at - last.at < CONVERSATION_GAP else at.isoformat(timespec="seconds")
