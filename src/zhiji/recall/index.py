"""A person's searchable messages: their traces, and who said each, when and next to which."""

from bisect import bisect_left
from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zhiji.recall.postings import Rows
from zhiji.recall.trace import Mark
from zhiji.recall.trace_index import TraceIndex, with_room
from zhiji.storage.records import StoredMessage, Trace
from zhiji.storage.shard import Record, Shard
from zhiji.storage.timeline import Timeline, time_order
from zhiji.types import Emotion, Role

NO_ROW = -1

_MOODS = {emotion: number for number, emotion in enumerate(Emotion)}
_COLUMNS = {
    "at": np.float64,
    "day": np.int32,
    "first_day": np.int32,
    "last_day": np.int32,
    "marks": np.uint8,
    "ends_with_question": np.bool_,
    "mood": np.uint8,
    "speaker": np.int32,
    "session": np.int32,
    "saying": np.int32,  # shared by messages in which one speaker says the very same thing
    "previous": np.int32,  # in the same conversation
    "next": np.int32,
}


class RecallIndex:
    """A view of a shard. `index[name]` is one of the columns above, with an entry for each row of `traces`."""

    def __init__(self, shard: Shard) -> None:
        # Asked for first, the timeline hears of each change before this view does.
        self._timeline = shard.view(Timeline)
        self._messages = shard.table(StoredMessage)
        self._build()

    def _build(self) -> None:
        sessions = self._timeline.sessions.values()
        traced = [(message, message.trace) for session in sessions for message in session if message.trace]
        self.traces = TraceIndex((message.id, trace) for message, trace in traced)
        self.speakers: dict[tuple[Role, str | None], int] = {}
        self._sessions: dict[str, int] = {}
        self._sayings: dict[int, int] = {}
        entries = [self._entry(message, trace) for message, trace in traced]
        values = np.array(entries, np.float64).reshape(len(entries), len(_COLUMNS))
        self._columns: dict[str, NDArray[Any]] = {
            name: values[:, at].astype(kind) for at, (name, kind) in enumerate(_COLUMNS.items())
        }
        followed = np.flatnonzero(self["session"][1:] == self["session"][:-1])
        self["next"][followed], self["previous"][followed + 1] = followed + 1, followed

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._columns[name][: len(self.traces.keys)]

    @property
    def nbytes(self) -> int:
        columns = sum(column.nbytes for column in self._columns.values())
        return self.traces.nbytes + columns + 100 * (len(self._sayings) + len(self._sessions))

    @property
    def has_repeats(self) -> bool:
        return len(self._sayings) < len(self.traces.keys)

    def rows_of(self, ids: Iterable[str]) -> list[int]:
        return [row for row in map(self.traces.rows.get, ids) if row is not None]

    def messages_at(self, rows: Rows) -> list[StoredMessage]:
        return [self._messages[self.traces.keys[row]] for row in rows.tolist()]

    def felt(self, emotion: Emotion) -> NDArray[np.bool_]:
        felt: NDArray[np.bool_] = self["mood"] == _MOODS[emotion]
        return felt

    def allowed(
        self, among: Collection[str] | None, since: datetime | None, until: datetime | None
    ) -> NDArray[np.bool_]:
        allowed = self.traces.filled
        if among is not None:
            allowed = np.zeros_like(allowed)
            allowed[self.rows_of(among)] = True
        if since:
            allowed &= self["at"] >= since.timestamp()
        if until:
            allowed &= self["at"] <= until.timestamp()
        return allowed

    def changed(self, old: Record | None, new: Record | None) -> None:
        if isinstance(old, StoredMessage) and old.trace:
            size, row = len(self.traces.keys), self.traces.rows[old.id]
            self._link(self["previous"][row], self["next"][row])
            self.traces.remove(old.id)
            if len(self.traces.keys) < size:  # The rows were renumbered.
                self._build()
                return
        if isinstance(new, StoredMessage) and new.trace:
            self._add(new, new.trace)

    def _add(self, message: StoredMessage, trace: Trace) -> None:
        self.traces.add(message.id, trace)
        row = self.traces.rows[message.id]
        for (name, column), value in zip(self._columns.items(), self._entry(message, trace), strict=True):
            self._columns[name] = with_room(column, row + 1)
            self._columns[name][row] = value
        session = self._timeline.sessions[message.session]
        place = session.index(message, bisect_left(session, time_order(message), key=time_order))
        earlier = self._first_row(session[at] for at in reversed(range(place)))
        rest = (session[at] for at in range(place + 1, len(session)))
        self._link(row, self._first_row(rest) if earlier == NO_ROW else self["next"][earlier])
        self._link(earlier, row)

    def _first_row(self, others: Iterable[StoredMessage]) -> int:
        return next((self.traces.rows[message.id] for message in others if message.trace), NO_ROW)

    def _link(self, earlier: int, later: int) -> None:
        if earlier != NO_ROW:
            self["next"][earlier] = later
        if later != NO_ROW:
            self["previous"][later] = earlier

    def _entry(self, message: StoredMessage, trace: Trace) -> tuple[float, ...]:
        marks = trace.marks
        if message.states_fact:
            marks += Mark.STATES_FACT
        if message.outdated:
            marks += Mark.OUTDATED
        if message.role == Role.ASSISTANT:
            marks += Mark.ASSISTANT
        saying = hash((trace.vector, trace.terms, message.name, marks))
        return (
            message.at.timestamp(),
            trace.day,
            trace.first_day,
            trace.last_day,
            marks,
            trace.ends_with_question,
            _MOODS[message.mood],
            self.speakers.setdefault((message.role, message.name), len(self.speakers)),
            self._sessions.setdefault(message.session, len(self._sessions)),
            self._sayings.setdefault(saying, len(self._sayings)),
            NO_ROW,
            NO_ROW,
        )
