"""The latest turns: what a regeneration reuses, what an edit replaces, and what a reply belongs to."""

from datetime import datetime
from difflib import SequenceMatcher
from zlib import crc32

from zhiji.facts.reply_preferences import current_preferences
from zhiji.storage.fact_index import FactIndex
from zhiji.storage.records import Controls, Erased, StoredMessage, Turn
from zhiji.storage.shard import Shard
from zhiji.storage.timeline import CONVERSATION_GAP, Timeline, last_turn, latest_turn
from zhiji.types import Brief, Mood, Request

KEPT_TURNS = 100
_SAME_MESSAGE = 0.5
_COMPARED_CHARACTERS = 500


def session_at(shard: Shard, at: datetime) -> str:
    """A turn whose message was not stored keeps its conversation going too, as does a question that waits."""
    for last in (shard.state(Controls).question, latest_turn(shard)):
        if last and last.at <= at < last.at + CONVERSATION_GAP:
            return last.session
    return shard.view(Timeline).session_at(at)


def turn_of(shard: Shard, brief_id: str) -> Turn | None:
    return next((turn for turn in shard.table(Turn) if turn.brief_id == brief_id), None)


def basis_of(shard: Shard) -> int:
    """Stands for what a brief rests on. One that was made on another basis may be untrue now."""
    controls = shard.state(Controls)
    chosen = (controls.paused, controls.consent, controls.checkins, sorted(current_preferences(shard).items()))
    return crc32(repr(chosen).encode(), shard.view(FactIndex).digest)


def _turn_for(shard: Shard, key: str | None) -> Turn | None:
    request = key and shard.fingerprint(key)
    return last_turn(turn for turn in shard.table(Turn) if turn.request == request) if request else None


def repeated_turn(shard: Shard, request: Request, at: datetime, *, is_learning: bool) -> Turn | None:
    """People open new chats with the same words, and may go on with the same words too."""
    same = _turn_for(shard, request.key)
    if same is None:
        return None
    # While learning is off, the turns in between leave no record.
    if request.opens_chat or not is_learning:
        is_at_hand = same == latest_turn(shard) and at - same.at < CONVERSATION_GAP
        message = shard.table(StoredMessage).get(same.message_id)
        is_said_anew = (
            message is not None and same.brief is None and not any(shard.view(FactIndex).last_said_in(message.id))
        )
        return same if is_at_hand and not is_said_anew else None
    before = shard.table(Turn).get(str((same.number - 1) % KEPT_TURNS))
    parent = same.follows or (before.request if before and before.number < same.number else None)
    is_begun_again = parent and any(t.request == parent and t.number > same.number for t in shard.table(Turn))
    return None if is_begun_again else same


def is_forgotten_request(shard: Shard, request: Request) -> bool:
    """For a request that is too old to have its turn: whether it resends a message that has been forgotten."""
    is_new_chat = request.opens_chat or _turn_for(shard, request.follows) or _turn_for(shard, request.key)
    return not is_new_chat and shard.fingerprint(request.key) in shard.table(Erased)


def edited_turn(shard: Shard, request: Request, text: str) -> Turn | None:
    """The turn whose place in the chat this request takes. A message that merely failed to send was not edited."""
    parent = _turn_for(shard, request.follows)
    siblings = (turn for turn in shard.table(Turn) if parent and turn.follows == parent.request)
    first = last_turn(turn for turn in siblings if parent and turn.number > parent.number)
    message = shard.table(StoredMessage).get(first.message_id) if first else None
    if first is None or message is None:
        return None
    likeness = SequenceMatcher(None, message.text[:_COMPARED_CHARACTERS], text[:_COMPARED_CHARACTERS])
    return first if first.is_answered or likeness.ratio() >= _SAME_MESSAGE else None


def record_turn(shard: Shard, brief: Brief, at: datetime, request: Request | None, earlier: Turn | None) -> Turn:
    """`earlier` is the turn that this one repeats. Of a message that is not stored, only what was done is kept."""
    kept = brief
    if brief.message_id is None:
        controls = tuple(part for part in brief.parts if part.section == "control")
        kept = Brief("", Mood(), controls, id=brief.id, language=brief.language, template=brief.template)
    if earlier:
        return shard.update(earlier, brief=kept, basis=basis_of(shard), is_void=False)
    last = latest_turn(shard)
    number = last.number + 1 if last else 0
    turn = Turn(id=str(number % KEPT_TURNS), number=number, brief_id=brief.id, at=at, session=brief.session or "")
    keys = [key and shard.fingerprint(key) for key in ((request.key, request.follows) if request else (None, None))]
    return shard.update(
        turn, request=keys[0], follows=keys[1], message_id=brief.message_id, brief=kept, basis=basis_of(shard)
    )
