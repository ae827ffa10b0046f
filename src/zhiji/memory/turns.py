"""The latest turns: what a regeneration reuses, and what a reply belongs to."""

from datetime import datetime
from typing import ClassVar

from zhiji.memory.episodes import CONVERSATION_GAP, Timeline
from zhiji.records import Brief
from zhiji.storage.shard import Record, Shard

KEPT_TURNS = 100


class Turn(Record, frozen=True, kw_only=True):
    """Ids go round a ring, so that old turns are overwritten instead of piling up as deletions."""

    KIND: ClassVar[str] = "turns"

    number: int
    brief_id: str
    at: datetime
    session: str
    request: str | None = None
    message_id: str | None = None  # None when the message was not stored; then neither is its reply
    reply_id: str | None = None
    deepenings: int = 0  # how often the background pass has tried its message
    brief: Brief | None = None  # dropped when anything is forgotten or hidden, since it quotes memory


def _number(turn: Turn) -> int:
    return turn.number


def latest_turn(shard: Shard, session: str | None = None) -> Turn | None:
    return max((turn for turn in shard.table(Turn) if session in (None, turn.session)), key=_number, default=None)


def session_at(shard: Shard, at: datetime) -> str:
    """A turn whose message was not stored keeps its conversation going too."""
    last = latest_turn(shard)
    if last and last.at <= at < last.at + CONVERSATION_GAP:
        return last.session
    return shard.view(Timeline).session_at(at)


def turn_of(shard: Shard, brief_id: str) -> Turn | None:
    return next((turn for turn in shard.table(Turn) if turn.brief_id == brief_id), None)


def repeated_turn(shard: Shard, request: str, at: datetime, *, opens_chat: bool) -> Turn | None:
    """People open new chats with the same words, so an opener is a repeat only straight after itself."""
    if opens_chat:
        last = latest_turn(shard)
        return last if last and last.request == request and at - last.at < CONVERSATION_GAP else None
    return max((turn for turn in shard.table(Turn) if turn.request == request), key=_number, default=None)


def record_turn(
    shard: Shard, brief: Brief, at: datetime, session: str, request: str | None, earlier: Turn | None
) -> Turn:
    """`earlier` is the turn that this one repeats, whose brief had been dropped."""
    if earlier:
        return shard.update(earlier, brief=brief)
    last = latest_turn(shard)
    number = last.number + 1 if last else 0
    return shard.put(
        Turn(
            id=str(number % KEPT_TURNS),
            number=number,
            brief_id=brief.id,
            at=at,
            session=session,
            request=request,
            message_id=brief.message_id,
            brief=brief,
        )
    )


def drop_briefs(shard: Shard) -> None:
    for turn in shard.table(Turn):
        shard.update(turn, brief=None)
