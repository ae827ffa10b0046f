"""Stores the assistant's reply to a turn."""

from datetime import datetime

from zhiji.companion.listening import hear_reply
from zhiji.memory.episodes import Episode, Timeline
from zhiji.memory.forgetting import remove_message
from zhiji.memory.turns import Turn, latest_turn, session_at, turn_of
from zhiji.pipeline.core import Core
from zhiji.pipeline.learning import remember
from zhiji.records import Brief, Message, Role
from zhiji.storage.shard import new_id


def record_reply(
    core: Core, user_id: str, text: str, at: datetime, session: str | None, to: Brief | None
) -> str | None:
    with core.store.read(user_id) as shard:
        answered = shard.table(Episode).get(to.message_id) if to else shard.view(Timeline).latest(at)
    searchable = core.indexer.searchable(core.masker.mask(user_id, Role.ASSISTANT, text, answered))
    with core.indexer.adding(user_id) as shard:
        session = session or (to and to.session) or session_at(shard, at)
        turn = turn_of(shard, to.id) if to else latest_turn(shard, session)
        # A reply repeats what it answers, so it is kept only while that message is.
        is_orphan = (asked := to or turn) is not None and asked.message_id not in shard.table(Episode)
        if is_orphan or not core.is_learning(shard):
            return None
        if to and turn and (regenerated := shard.table(Episode).get(turn.reply_id)):
            remove_message(shard, regenerated)
        reply, _ = remember(core, shard, Message(Role.ASSISTANT, searchable.text, at, session, id=new_id()), searchable)
        if turn:
            shard.update(turn, reply_id=reply.id)
        hear_reply(core.resources, shard, reply, searchable.folded, _opening_in(turn))
        return reply.id


def _opening_in(turn: Turn | None) -> str | None:
    parts = turn.brief.parts if turn and turn.brief else ()
    return next((part.text for part in parts if part.section == "opening"), None)
