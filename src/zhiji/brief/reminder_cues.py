"""Tells the model what became of a request for a reminder, what has fallen due, and what is waiting."""

from zhiji.brief.cues import Cue, ReminderLine, Section
from zhiji.brief.turn_scene import TurnScene
from zhiji.plans.reminders import due_of, waiting
from zhiji.privacy.covers import to_withhold
from zhiji.storage.fact_index import zone_name
from zhiji.storage.records import Reminder, covered
from zhiji.types import PlanState

_MOST_LISTED = 12


def reminder_cues(turn: TurnScene) -> list[Cue]:
    message_id, reminders = turn.message.id if turn.message else "", list(turn.shard.table(Reminder))
    changed = [one for one in reminders if one.changed_in == message_id]
    fallen = [one for one in reminders if one in turn.fallen_due or one.raised_in == message_id]
    cues = [_cue(turn, "due", one, "It has fallen due.") for one in fallen]
    cues += [_cue(turn, _outcome(one), one, "They asked for this.") for one in changed]
    has_failed = len(changed) < len(turn.reading.reminders)
    if has_failed:
        cues.append(_cue(turn, "failed", None, "They asked for a reminder."))
    if has_failed or turn.reading.wants_agenda:
        listed = [one for _, one in waiting(turn.shard, turn.settings) if one not in changed][:_MOST_LISTED]
        cues += [_cue(turn, "waiting", one, "They may be asking for these.") for one in listed]
        cues += [] if listed or changed else [_cue(turn, "none", None, "They may be asking for these.")]
    if any(one.is_waiting and one.due for one in changed):
        if not turn.can_deliver:
            cues.append(_cue(turn, "undeliverable", None, "Nothing is set up to deliver it."))
        if not zone_name(turn.shard, turn.settings) and any(one.wall for one in changed):
            cues.append(_cue(turn, "no_zone", None, "Their time zone is not known."))
    return cues


def _outcome(reminder: Reminder) -> str:
    if reminder.due is None and reminder.is_waiting:
        return "untimed"
    return {PlanState.CALLED_OFF: "cancelled", PlanState.MOVED: "moved"}.get(reminder.state, "set")


def _cue(turn: TurnScene, outcome: str, reminder: Reminder | None, why: str) -> Cue:
    line: ReminderLine | None = None
    if reminder:
        text = covered(reminder.text, to_withhold(turn.shard, reminder.text))
        rule = dict(part.split("=") for part in reminder.repeats.split(";")) if reminder.repeats else {}
        line = {"text": text, "due": due_of(turn.shard, turn.settings, reminder), "repeats": rule}
    return Cue(
        Section.REMINDER, why, lambda say: say.reminder(outcome, line), reminder.id if reminder else None, required=True
    )
