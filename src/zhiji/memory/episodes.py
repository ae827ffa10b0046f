"""Stored messages, and their order in time."""

import re
from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from itertools import takewhile
from typing import ClassVar

from zhiji.memory.recall.trace import Trace
from zhiji.records import Emotion, Message, Mood, Role
from zhiji.storage.shard import Record, Ref, Shard, refs
from zhiji.understand.text import fold
from zhiji.zones import is_misdated

CONVERSATION_GAP = timedelta(minutes=30)
WITHHELD = "…"


def covered(text: str, stretches: Iterable[str]) -> str:
    for stretch in stretches:
        if stretch == text:
            return WITHHELD
        before, after = (edge.isascii() and edge.isalnum() for edge in (stretch[:1], stretch[-1:]))
        text = re.sub("(?<![A-Za-z0-9])" * before + re.escape(stretch) + "(?![A-Za-z0-9])" * after, WITHHELD, text)
    return text


class Episode(Record, frozen=True, kw_only=True):
    KIND: ClassVar[str] = "messages"

    role: Role
    text: str
    at: datetime
    session: str
    order: int = 0  # breaks ties between messages with the same time
    name: str | None = None
    reply_to: str | None = None  # the id of the message that a reply answers
    fact_id: str | None = None  # the fact that a check-in raises
    feeling: Mood | None = None  # None when there was nothing to read
    request: str | None = None  # the fingerprint of the client request that brought it
    trace: Trace | None = None
    withheld: tuple[str, ...] = ()  # stretches that private or rejected facts keep out of recall
    outdated: bool = False
    states_fact: bool = False

    def words(self) -> Iterable[str]:
        return (self.text,)

    def sources(self) -> Iterable[Ref]:
        return [*refs(Episode, self.reply_to), *([("facts", self.fact_id)] if self.fact_id else [])]

    @property
    def is_assistant(self) -> bool:
        return self.role == Role.ASSISTANT

    @property
    def mood(self) -> Emotion:
        return self.feeling.label if self.feeling else Emotion.NEUTRAL

    @property
    def message(self) -> Message:
        return Message(self.role, self.text, self.at, self.session, self.name, self.id)

    @property
    def visible(self) -> str:
        return covered(self.text, self.withheld)


class Unread(Record, frozen=True, kw_only=True):
    """The message with this id has no trace yet, or one of only its start."""

    KIND: ClassVar[str] = "unread"

    def sources(self) -> Iterable[Ref]:
        return refs(Episode, self.id)


def rewrite(shard: Shard, episode: Episode, **changes: object) -> Episode:
    """Changes what a message shows. Its trace is of the old text, so it leaves recall until it is read again."""
    shard.put(Unread(id=episode.id))
    return shard.update(episode, trace=None, **changes)


def time_order(episode: Episode) -> tuple[datetime, int]:
    return episode.at, episode.order


def _time(episode: Episode) -> datetime:
    return episode.at


class Timeline:
    """Every message by time, and by conversation."""

    def __init__(self, shard: Shard) -> None:
        self.episodes = sorted(shard.table(Episode), key=time_order)
        self.sessions: dict[str, list[Episode]] = {}
        self._names: set[str] = set()
        for episode in self.episodes:
            self.sessions.setdefault(episode.session, []).append(episode)
            self._note_speaker(episode)
        self.next_order = max((episode.order for episode in self.episodes), default=0) + 1

    @property
    def speakers(self) -> set[str]:
        """The folded names that the user's side has spoken under."""
        return {fold(name) for name in self._names}

    @property
    def nbytes(self) -> int:
        return 16 * len(self.episodes) + 200 * len(self.sessions)

    def changed(self, old: Record | None, new: Record | None) -> None:
        if isinstance(old, Episode):
            for row in (self.episodes, self.sessions[old.session]):
                del row[row.index(old, bisect_left(row, time_order(old), key=time_order))]
            if not self.sessions[old.session]:
                del self.sessions[old.session]
        if isinstance(new, Episode):
            for row in (self.episodes, self.sessions.setdefault(new.session, [])):
                insort(row, new, key=time_order)
            self.next_order = max(self.next_order, new.order + 1)
            self._note_speaker(new)

    def before(self, at: datetime, session: str | None = None) -> Iterator[Episode]:
        """Messages up to and including `at`, newest first."""
        row = self.episodes if session is None else self.sessions.get(session, [])
        return (row[index] for index in reversed(range(bisect_right(row, at, key=_time))))

    def latest(self, at: datetime) -> Episode | None:
        return next(self.before(at), None)

    def after(self, episode: Episode) -> Iterator[Episode]:
        """The rest of its conversation."""
        row = self.sessions[episode.session]
        return (row[index] for index in range(bisect_right(row, time_order(episode), key=time_order), len(row)))

    def replies_to(self, episode: Episode) -> list[Episode]:
        """Those that follow it directly. A reply from the first format names no message, so its place decides."""
        following = takewhile(lambda later: later.is_assistant, () if episode.is_assistant else self.after(episode))
        return [reply for reply in following if reply.reply_to in (None, episode.id)]

    def latest_so_far(self, at: datetime) -> Episode | None:
        """The latest, leaving out any that a wrong clock has dated in the future."""
        return next((episode for episode in reversed(self.episodes) if not is_misdated(episode.at, at)), None)

    def session_at(self, at: datetime) -> str:
        """The conversation under way, or a new one after thirty minutes' silence."""
        last = self.latest(at)
        return last.session if last and at - last.at < CONVERSATION_GAP else at.isoformat(timespec="seconds")

    def _note_speaker(self, episode: Episode) -> None:
        if episode.name and episode.role == Role.USER:
            self._names.add(episode.name)
