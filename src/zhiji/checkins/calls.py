"""When the assistant may write first."""

from datetime import datetime, time, timedelta

from zhiji.checkins.limits import hold, is_wanted, may_deliver, sent_fact_stands, sent_today
from zhiji.checkins.reminding import remind
from zhiji.checkins.sender import nudge, public_checkin
from zhiji.checkins.topics import candidates
from zhiji.errors import InvalidInputError
from zhiji.facts.intake import set_value
from zhiji.messages.scene import scene_of
from zhiji.models.connection import ChatModels
from zhiji.plans.reminders import next_look
from zhiji.privacy.consent import set_controls
from zhiji.recall.indexer import Indexer
from zhiji.storage.account import Account
from zhiji.storage.fact_index import zone_name
from zhiji.storage.records import MOST_A_DAY, Pace, Sent, StoredMessage
from zhiji.storage.shard import Shard
from zhiji.storage.timeline import Timeline
from zhiji.text.inputs import checked_time, clean_field
from zhiji.text.spelling import fold
from zhiji.text.templates import Templates
from zhiji.types import CheckIn, CheckInStatus, TopicScore

# "Good morning" is no use in the afternoon.
_KEEPS = timedelta(hours=4)


class CheckIns:
    """`user.checkins`. `user.nudge()` is what sends one."""

    def __init__(self, account: Account, indexer: Indexer, templates: Templates, models: ChatModels) -> None:
        self._account = account
        self._indexer = indexer
        self._templates = templates
        self._models = models

    def enable(self, timezone: str | None = None, *, at: datetime | None = None) -> CheckInStatus:
        """Needs a time zone, unless theirs is known or the operator has set one."""
        return self.configure(enabled=True, timezone=timezone, at=at)

    def disable(self, *, at: datetime | None = None) -> CheckInStatus:
        return self.configure(enabled=False, at=at)

    def configure(
        self,
        *,
        quiet_from: time | str | None = None,
        quiet_until: time | str | None = None,
        daily_limit: int | None = None,
        timezone: str | None = None,
        enabled: bool | None = None,
        at: datetime | None = None,
    ) -> CheckInStatus:
        """Quiet hours are by their own clock, as in "22:30". None leaves a setting as it is. All change, or none."""
        at, resources = checked_time(at), self._account.resources
        if daily_limit is not None and (type(daily_limit) is not int or not 1 <= daily_limit <= MOST_A_DAY):
            raise InvalidInputError(f"The daily limit is from 1 to {MOST_A_DAY}, not {daily_limit!r}.")
        changes = {"quiet_from": _clock(quiet_from), "quiet_until": _clock(quiet_until), "daily_limit": daily_limit}
        with self._account.learning() if timezone or enabled else self._account.write() as shard:
            if given := {name: new for name, new in changes.items() if new is not None}:
                pace = shard.update(shard.state(Pace), **given)
                if pace.quiet_from == pace.quiet_until:
                    raise InvalidInputError("Quiet hours cannot begin and end at the same time.")
            if timezone:
                set_value(resources, self._indexer, shard, "timezone", clean_field(timezone, "time zone"), at)
            if enabled and zone_name(shard, self._account.settings) is None:
                raise InvalidInputError("Check-ins need a time zone, such as Asia/Shanghai, to keep quiet hours.")
            if enabled is not None:
                set_controls(shard, checkins=enabled)
            return self._changed(shard, at)

    def status(self, *, at: datetime | None = None) -> CheckInStatus:
        with self._account.read() as shard:
            return self._status(shard, checked_time(at))

    def explain(self, *, at: datetime | None = None) -> list[TopicScore]:
        """Every topic's score, the winner first. Sends nothing; `status().held` says whether any could go out."""
        with self._account.read() as shard:
            return [one.score for one in candidates(scene_of(self._account, shard, checked_time(at)))]

    def ask(self, *, at: datetime | None = None) -> CheckIn | None:
        """ "Ask me something": the best topic now, outside the limits. None after a crisis or with learning off."""
        return nudge(self._account, self._indexer, self._templates, self._models, checked_time(at), requested=True)

    def queue(self, *, at: datetime | None = None) -> CheckIn | None:
        """Like `nudge`, but it then waits for `collect`, as a reminder that is due does."""
        return nudge(self._account, self._indexer, self._templates, self._models, checked_time(at), delivered=False)

    def pending(self, *, at: datetime | None = None) -> list[CheckIn]:
        """What `collect` would hand over of those that are queued. Changes nothing."""
        with self._account.read() as shard:
            return [public_checkin(shard, sent) for sent in self._waiting(shard, checked_time(at))]

    def collect(self, *, at: datetime | None = None) -> list[CheckIn]:
        """For polling: what is queued or due now. Each is handed over once, to whoever asks first."""
        at = checked_time(at)
        if reminder := remind(self._account, self._indexer, at):
            return [reminder]
        self.queue(at=at)
        if not self.pending(at=at):
            return []
        with self._account.write() as shard:
            return [public_checkin(shard, shard.update(sent, delivered=True)) for sent in self._waiting(shard, at)]

    def history(self) -> list[CheckIn]:
        """Those whose messages are still stored, newest first."""
        with self._account.read() as shard:
            kept = (sent for sent in shard.table(Sent) if sent.id in shard.table(StoredMessage))
            return sorted((public_checkin(shard, sent) for sent in kept), key=lambda one: one.at, reverse=True)

    def _waiting(self, shard: Shard, at: datetime) -> list[Sent]:
        """Only the latest message can be waiting: anything said since has overtaken it."""
        latest = shard.view(Timeline).messages[-1:]
        sent = shard.table(Sent).get(latest[0].id) if latest else None
        if sent is None or sent.delivered or at - sent.at > _KEEPS:
            return []
        scene = scene_of(self._account, shard, at)
        return [sent] if may_deliver(scene) and sent_fact_stands(scene, sent) else []

    def _changed(self, shard: Shard, at: datetime) -> CheckInStatus:
        settings = self._account.settings
        shard.due = next_look(shard, settings, at if is_wanted(shard, settings) else None)
        return self._status(shard, at)

    def _status(self, shard: Shard, at: datetime) -> CheckInStatus:
        scene, pace = scene_of(self._account, shard, at), shard.state(Pace)
        zone, held = zone_name(shard, self._account.settings), hold(scene)
        return CheckInStatus(
            enabled=is_wanted(shard, self._account.settings) and zone is not None,
            timezone=zone,
            quiet_from=pace.quiet_from,
            quiet_until=pace.quiet_until,
            daily_limit=pace.daily_limit,
            allowance=pace.allowance,
            sent_today=sent_today(scene),
            held=held.reason if held else None,
        )


def _clock(value: time | str | None) -> time | None:
    if value is None:
        return None
    hour, _, rest = fold(str(value)).strip().partition(":")
    try:
        return time(0 if hour == "24" else int(hour), int(rest.partition(":")[0] or 0))
    except ValueError:
        raise InvalidInputError(f"A time of day is written as 22:00 or 7:30, not {value!r}.") from None
