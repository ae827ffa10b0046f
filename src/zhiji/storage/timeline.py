"""Messages in order of time, and the latest turn."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from itertools import takewhile

from zhiji.storage.records import StoredMessage, Turn, Unread
from zhiji.storage.shard import Record, Shard
from zhiji.text.spelling import fold
from zhiji.text.zones import is_misdated
from zhiji.types import Role

CONVERSATION_GAP = timedelta(minutes=30)


def rewrite(shard: Shard, message: StoredMessage, **changes: object) -> StoredMessage:
    """Changes what a message shows. Its trace is of the old text, so it leaves recall until it is read again."""
    shard.put(Unread(id=message.id))
    return shard.update(message, trace=None, **changes)


def time_order(message: StoredMessage) -> tuple[datetime, int]:
    return message.at, message.order


def _time(message: StoredMessage) -> datetime:
    return message.at


class Timeline:
    """Every message by time, and by conversation."""

    def __init__(self, shard: Shard) -> None:
        self.messages = sorted(shard.table(StoredMessage), key=time_order)
        self.sessions: dict[str, list[StoredMessage]] = {}
        self._names: set[str] = set()
        for message in self.messages:
            self.sessions.setdefault(message.session, []).append(message)
            self._note_speaker(message)
        self.next_order = max((message.order for message in self.messages), default=0) + 1

    @property
    def speakers(self) -> set[str]:
        """The folded names that the user's side has spoken under."""
        return {fold(name) for name in self._names}

    @property
    def nbytes(self) -> int:
        return 16 * len(self.messages) + 200 * len(self.sessions)

    def changed(self, old: Record | None, new: Record | None) -> None:
        if isinstance(old, StoredMessage):
            for row in (self.messages, self.sessions[old.session]):
                del row[row.index(old, bisect_left(row, time_order(old), key=time_order))]
            if not self.sessions[old.session]:
                del self.sessions[old.session]
        if isinstance(new, StoredMessage):
            for row in (self.messages, self.sessions.setdefault(new.session, [])):
                insort(row, new, key=time_order)
            self.next_order = max(self.next_order, new.order + 1)
            self._note_speaker(new)

    def before(self, at: datetime, session: str | None = None) -> Iterator[StoredMessage]:
        """Messages up to and including `at`, newest first."""
        row = self.messages if session is None else self.sessions.get(session, [])
        return (row[index] for index in reversed(range(bisect_right(row, at, key=_time))))

    def latest(self, at: datetime) -> StoredMessage | None:
        return next(self.before(at), None)

    def after(self, message: StoredMessage) -> Iterator[StoredMessage]:
        """The rest of its conversation."""
        row = self.sessions[message.session]
        return (row[index] for index in range(bisect_right(row, time_order(message), key=time_order), len(row)))

    def replies_to(self, message: StoredMessage) -> list[StoredMessage]:
        """Those that follow it directly. A reply from the first format names no message, so its place decides."""
        following = takewhile(lambda later: later.is_assistant, () if message.is_assistant else self.after(message))
        return [reply for reply in following if reply.reply_to in (None, message.id)]

    def latest_so_far(self, at: datetime) -> StoredMessage | None:
        """The latest, leaving out any that a wrong clock has dated in the future."""
        return next((message for message in reversed(self.messages) if not is_misdated(message.at, at)), None)

    def session_at(self, at: datetime) -> str:
        """The conversation under way, or a new one after thirty minutes' silence."""
        last = self.latest(at)
        return last.session if last and at - last.at < CONVERSATION_GAP else at.isoformat(timespec="seconds")

    def _note_speaker(self, message: StoredMessage) -> None:
        if message.name and message.role == Role.USER:
            self._names.add(message.name)


def _number(turn: Turn) -> int:
    return turn.number


def last_turn(turns: Iterable[Turn]) -> Turn | None:
    return max(turns, key=_number, default=None)


def latest_turn(shard: Shard, session: str | None = None) -> Turn | None:
    return last_turn(turn for turn in shard.table(Turn) if session in (None, turn.session))
