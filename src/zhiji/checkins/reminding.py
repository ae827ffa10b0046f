"""Delivers reminders as check-ins. They were asked for, so no switch or limit holds them."""

from datetime import datetime

from zhiji.messages.scene import is_traditional, scene_of
from zhiji.messages.transcript import remember
from zhiji.messages.wording import wordings
from zhiji.plans.reminders import fallen_due, hand_over, is_poll_worth_noting, note_polled
from zhiji.recall.indexer import Indexer
from zhiji.storage.account import Account
from zhiji.storage.records import REMINDER_TOPIC, Sent
from zhiji.storage.shard import new_id
from zhiji.storage.timeline import Timeline
from zhiji.text.spelling import to_traditional
from zhiji.text.templates import filled
from zhiji.types import CheckIn, Message, Role


def remind(account: Account, indexer: Indexer, at: datetime) -> CheckIn | None:
    """All that are due, as one message. Of several workers, the first to write sends it."""
    with account.read() as shard:
        is_due, is_news = bool(fallen_due(shard, account.settings, at)), is_poll_worth_noting(shard, at)
    if is_news:
        with account.write() as shard:
            note_polled(shard, at)
    if not is_due:
        return None
    with indexer.adding(account) as shard:
        scene, message_id = scene_of(account, shard, at), new_id()
        wording = wordings(scene, "checkins", REMINDER_TOPIC)[0]
        wording = to_traditional(wording) if is_traditional(scene) else wording
        text = "\n".join(filled(wording, what=one.text) for one in hand_over(shard, account.settings, at, message_id))
        if not text:
            return None
        message = Message(Role.ASSISTANT, text, at, shard.view(Timeline).session_at(at), id=message_id)
        remember(account, shard, message, indexer.searchable(text))
        shard.put(Sent(id=message_id, topic=REMINDER_TOPIC, at=at, parts={}, delivered=True))
        return CheckIn(message_id, text, REMINDER_TOPIC, at, 0, {})
