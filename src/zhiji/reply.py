"""Stores the assistant's reply to a turn."""

import dataclasses
from datetime import datetime

from msgspec.structs import replace

from zhiji.brief.cues import Section
from zhiji.checkins.responses import hear_reply
from zhiji.messages.transcript import remember
from zhiji.messages.turns import session_at, turn_of
from zhiji.privacy.consent import set_controls
from zhiji.privacy.masker import Masker
from zhiji.privacy.removal import discard, with_dependants
from zhiji.reader.answers import puts_question
from zhiji.recall.indexer import Indexer
from zhiji.resources import Resources
from zhiji.spaces.groups import room_with_floor
from zhiji.storage.account import Account
from zhiji.storage.records import Controls, StoredMessage, Turn
from zhiji.storage.shard import Room, Shard, new_id
from zhiji.storage.timeline import CONVERSATION_GAP, Timeline, latest_turn, rewrite
from zhiji.types import Brief, Message, Role


def record_reply(
    account: Account, indexer: Indexer, masker: Masker, text: str, at: datetime, session: str | None, to: Brief | None
) -> str | None:
    with account.read() as shard:
        room = Room(account.room.space, to.speaker or "") if to else room_with_floor(shard)
        if room is None:
            return None
        account, shard = dataclasses.replace(account, room=room), shard.enter(room)
        answered = shard.table(StoredMessage).get(to.message_id) if to else shard.view(Timeline).latest(at)
    searchable = indexer.searchable(masker.mask(account.user_id, Role.ASSISTANT, text, answered))
    with indexer.adding(account) as shard:
        _note_question(account.resources, shard, searchable.folded, (to and to.session) or session, to)
        if not account.is_learning(shard) or (to is None and shard.state(Controls).missed_a_turn):
            return None
        turn = turn_of(shard, to.id) if to else _turn_at_hand(shard, session, at)
        turn = turn and shard.update(turn, is_answered=True)
        # A reply repeats what it answers, so it is kept only while that message is.
        message = shard.table(StoredMessage).get(asked.message_id) if (asked := to or turn) else None
        if (asked and message is None) or (turn and turn.is_void):
            return None
        if to and turn and (regenerated := shard.table(StoredMessage).get(turn.reply_id)):
            discard(shard, with_dependants(shard, [regenerated]).values())
        if message and (to or at - message.at < CONVERSATION_GAP):
            at, session = max(at, message.at), session or message.session
        said = Message(Role.ASSISTANT, searchable.text, at, session or session_at(shard, at), id=new_id())
        reply, _ = remember(account, shard, said, searchable, reply_to=message.id if message else None)
        if turn:
            shard.update(turn, reply_id=reply.id)
        if message and message.withheld:  # It may put what is hidden into other words.
            rewrite(shard, reply, withheld=(reply.text,))
        hear_reply(account.resources, shard, reply, searchable.folded, _opening_in(turn))
        return reply.id


def _turn_at_hand(shard: Shard, session: str | None, at: datetime) -> Turn | None:
    """By the order of the calls, which no clock can upset. After a silence the assistant may be writing first."""
    turn = latest_turn(shard, session)
    is_over = turn and (turn.is_answered or turn.reply_id) and at - turn.at >= CONVERSATION_GAP
    return None if is_over else turn


def _note_question(resources: Resources, shard: Shard, folded: str, session: str | None, to: Brief | None) -> None:
    """An answer counts only if the reply put the question that the brief asked for."""
    question = shard.state(Controls).question
    if question and session in (None, question.session):
        is_its_turn = to is None or any(part.section in (Section.CONTROL, Section.CONSENT) for part in to.parts)
        was_put = is_its_turn and puts_question(resources, folded, question.about)
        set_controls(shard, question=replace(question, was_put=was_put))


def _opening_in(turn: Turn | None) -> str | None:
    parts = turn.brief.parts if turn and turn.brief else ()
    return next((part.text for part in parts if part.section == Section.OPENING), None)
