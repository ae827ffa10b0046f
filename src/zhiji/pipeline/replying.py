"""Stores the assistant's reply to a turn."""

from datetime import datetime

from msgspec.structs import replace

from zhiji.companion.listening import hear_reply
from zhiji.memory.controls import Controls, set_controls
from zhiji.memory.episodes import CONVERSATION_GAP, Episode, Timeline, rewrite
from zhiji.memory.removal import discard, with_dependants
from zhiji.memory.turns import Turn, latest_turn, session_at, turn_of
from zhiji.pipeline.core import Core
from zhiji.pipeline.learning import remember
from zhiji.records import Brief, Message, Role
from zhiji.storage.shard import Shard, new_id
from zhiji.understand.answers import puts_question


def record_reply(
    core: Core, user_id: str, text: str, at: datetime, session: str | None, to: Brief | None
) -> str | None:
    with core.store.read(user_id) as shard:
        answered = shard.table(Episode).get(to.message_id) if to else shard.view(Timeline).latest(at)
    searchable = core.indexer.searchable(core.masker.mask(user_id, Role.ASSISTANT, text, answered))
    with core.indexer.adding(user_id) as shard:
        _note_question(core, shard, searchable.folded, (to and to.session) or session, to)
        if not core.is_learning(shard) or (to is None and shard.state(Controls).missed_a_turn):
            return None
        turn = turn_of(shard, to.id) if to else _turn_at_hand(shard, session, at)
        turn = turn and shard.update(turn, is_answered=True)
        # A reply repeats what it answers, so it is kept only while that message is.
        message = shard.table(Episode).get(asked.message_id) if (asked := to or turn) else None
        if (asked and message is None) or (turn and turn.is_void):
            return None
        if to and turn and (regenerated := shard.table(Episode).get(turn.reply_id)):
            discard(shard, with_dependants(shard, [regenerated]).values())
        if message and (to or at - message.at < CONVERSATION_GAP):
            at, session = max(at, message.at), session or message.session
        said = Message(Role.ASSISTANT, searchable.text, at, session or session_at(shard, at), id=new_id())
        reply, _ = remember(core, shard, said, searchable, reply_to=message.id if message else None)
        if turn:
            shard.update(turn, reply_id=reply.id)
        if message and message.withheld:  # It may put what is hidden into other words.
            rewrite(shard, reply, withheld=(reply.text,))
        hear_reply(core.resources, shard, reply, searchable.folded, _opening_in(turn))
        return reply.id


def _turn_at_hand(shard: Shard, session: str | None, at: datetime) -> Turn | None:
    """By the order of the calls, which no clock can upset. After a silence the assistant may be writing first."""
    turn = latest_turn(shard, session)
    is_over = turn and (turn.is_answered or turn.reply_id) and at - turn.at >= CONVERSATION_GAP
    return None if is_over else turn


def _note_question(core: Core, shard: Shard, folded: str, session: str | None, to: Brief | None) -> None:
    """An answer counts only if the reply put the question that the brief asked for."""
    question = shard.state(Controls).question
    if question and session in (None, question.session):
        is_its_turn = to is None or any(part.section in ("control", "consent") for part in to.parts)
        was_put = is_its_turn and puts_question(core.resources, folded, question.about)
        set_controls(shard, question=replace(question, was_put=was_put))


def _opening_in(turn: Turn | None) -> str | None:
    parts = turn.brief.parts if turn and turn.brief else ()
    return next((part.text for part in parts if part.section == "opening"), None)
