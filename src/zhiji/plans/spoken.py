"""Sets, moves and cancels reminders as a message asks."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import islice

from zhiji.plans.reminders import MOST_WAITING, due_of, moved, timed, waiting
from zhiji.reader.reading import Reading
from zhiji.reader.reminders import LONGEST_TEXT, ReminderRequest
from zhiji.recall.terms import share_said
from zhiji.resources import Resources
from zhiji.settings import Settings
from zhiji.storage.records import Reminder, StoredMessage
from zhiji.storage.shard import Shard, new_id
from zhiji.storage.timeline import Timeline
from zhiji.text.dates import first_moment, read_when
from zhiji.text.spelling import excerpt, fold
from zhiji.types import PlanState

_AT_HAND = 5  # messages
_MOST = 0.5
_LONGEST_TIME = 40
_JUST_DELIVERED = timedelta(hours=12)


def obey_reminders(
    resources: Resources, settings: Settings, shard: Shard, message: StoredMessage, reading: Reading, now: datetime
) -> None:
    """Each one that is changed gets the message's id in `changed_in`. `now` is by their clock."""
    if not (reading.reminders or len(shard.table(Reminder))):
        return
    recent = [one for one in islice(shard.view(Timeline).before(message.at), _AT_HAND) if one is not message]
    ids = {one.id for one in recent if one.session == message.session or message.at - one.at < _JUST_DELIVERED}
    at_hand = [one for one in shard.table(Reminder) if one.changed_in in ids or one.raised_in in ids]
    for request in reading.reminders or _time_given(resources, reading, at_hand, now):
        meant = _meant(resources, shard, request, reading.passage.folded, at_hand)
        if changed := _change(settings, shard, request, meant, message, now):
            shard.update(changed, changed_in=message.id)


def _time_given(
    resources: Resources, reading: Reading, at_hand: list[Reminder], now: datetime
) -> Iterator[ReminderRequest]:
    """A bare time, after a reminder that still lacks one."""
    folded = reading.passage.folded
    is_awaited = any(one.is_waiting and one.due is None for one in at_hand) and len(folded) <= _LONGEST_TIME
    if is_awaited and not reading.claims and (when := read_when(resources, folded, now)):
        yield ReminderRequest("", when, PlanState.MOVED)


def _meant(
    resources: Resources, shard: Shard, request: ReminderRequest, said: str, at_hand: list[Reminder]
) -> Reminder | None:
    """One that has just gone off can be put off again. None where two fit as well as each other."""
    candidates = [one for one in shard.table(Reminder) if one.is_waiting or (one in at_hand and request.when)]
    wanted = fold(request.text)

    def fit(reminder: Reminder) -> float:
        text = fold(reminder.text)
        if request.becomes == PlanState.UPCOMING and wanted:
            return text == wanted
        named = share_said(resources, text, said)
        return (
            named + share_said(resources, wanted, text)
            if not wanted or share_said(resources, wanted, text) >= _MOST
            else 0
        )

    best = max(map(fit, candidates), default=0)
    if best:
        fitting = [one for one in candidates if fit(one) == best]
        fitting = [one for one in fitting if one in at_hand] if fitting[1:] else fitting
    else:
        fitting = [] if wanted else [one for one in candidates if one in at_hand] or candidates
        fitting = [one for one in fitting if one.due is None] or fitting
    return fitting[0] if len(fitting) == 1 else None


def _change(
    settings: Settings,
    shard: Shard,
    request: ReminderRequest,
    meant: Reminder | None,
    message: StoredMessage,
    now: datetime,
) -> Reminder | None:
    if request.becomes == PlanState.CALLED_OFF:
        return meant and shard.update(meant, state=PlanState.CALLED_OFF)
    if meant and (request.becomes == PlanState.MOVED or meant.due is None or not meant.is_waiting):
        return moved(shard, settings, meant, request.when, now)
    if meant and (due_of(shard, settings, meant), meant.repeats) == (
        first_moment(request.when, now),
        request.when.repeat,
    ):
        return meant  # Asking twice sets one.
    is_idle_move = request.becomes == PlanState.MOVED and not (request.text and request.when)
    if is_idle_move or len(waiting(shard, settings)) >= MOST_WAITING:
        return None
    text = request.text or _said_before(shard, message)
    reminder = Reminder(id=new_id(), text=text, said_at=message.at, message_id=message.id)
    return timed(shard, reminder, request.when, now) or shard.put(reminder)


def _said_before(shard: Shard, message: StoredMessage) -> str:
    """What "remind me about it" is about."""
    own = (one for one in shard.view(Timeline).before(message.at, message.session) if not one.is_assistant)
    return excerpt(next((one for one in own if one is not message), message).visible, LONGEST_TEXT)
