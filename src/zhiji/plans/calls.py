"""Listing and changing events, goals and reminders."""

from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime

import msgspec

from zhiji.errors import InvalidInputError, NotFoundError
from zhiji.facts.changes_of_plan import follow_plan
from zhiji.facts.intake import learn, propose
from zhiji.plans.calendar import calendar_of
from zhiji.plans.courses import latest_facts, public_plan
from zhiji.plans.reminders import MOST_WAITING, moved, public_reminder, timed, waiting
from zhiji.privacy.copies import drop_briefs
from zhiji.privacy.covers import shown_fact, to_withhold
from zhiji.privacy.hiding import delete_fact
from zhiji.privacy.removal import remove
from zhiji.reader.claims import Claim
from zhiji.recall.indexer import Indexer
from zhiji.storage.account import Account, find
from zhiji.storage.fact_index import FactIndex, zone_of
from zhiji.storage.records import Reminder, Statement, StoredFact, StoredPerson, covered
from zhiji.storage.shard import Shard, new_id
from zhiji.text.attributes import PLANS
from zhiji.text.dates import Clock, When, read_when
from zhiji.text.inputs import checked_choice, checked_time, clean_field
from zhiji.text.spelling import fold
from zhiji.types import Plan, PlanKind, PlanState, Source

Time = datetime | date | str


class Plans:
    """`user.plans`. A `when` is a date, an aware datetime, or words such as "Friday 9am" or "every day at 8"."""

    def __init__(self, account: Account, indexer: Indexer) -> None:
        self._account = account
        self._indexer = indexer

    def all(self, *, kind: str | None = None, state: str | None = None, at: datetime | None = None) -> list[Plan]:
        """By date, and then those with none. An event whose day is over counts as done."""
        kinds = [checked_choice(kind, PlanKind, "kind")] if kind else list(PlanKind)
        states = [checked_choice(state, PlanState, "state")] if state else list(PlanState)
        with self._account.read() as shard:
            now = self._now(shard, at)
            plans = [self._public(shard, one, now) for one in (*latest_facts(shard).values(), *shard.table(Reminder))]
        chosen = (plan for plan in plans if plan.kind in kinds and plan.state in states)
        return sorted(chosen, key=lambda plan: (plan.on or date.max, plan.starts or now, plan.said_at))

    def shareable(self, *, at: datetime | None = None) -> list[Plan]:
        """Those that a model may see: nothing private, and no word of anything hidden."""
        plans = [plan for plan in self.all(at=at) if not plan.private]
        with self._account.read() as shard:
            shown = {key: shown_fact(self._account.resources, shard, fact) for key, fact in latest_facts(shard).items()}
            return [
                replace(plan, text=shown[plan.id].value, subject=shown[plan.id].subject)
                if plan.id in shown
                else replace(plan, text=covered(plan.text, to_withhold(shard, plan.text)))
                for plan in plans
            ]

    def get(self, plan_id: str, *, at: datetime | None = None) -> Plan:
        with self._account.read() as shard:
            return self._public(shard, _find(shard, plan_id), self._now(shard, at))

    def add(
        self,
        text: str,
        when: Time | None = None,
        *,
        kind: str = PlanKind.EVENT,
        person_id: str | None = None,
        at: datetime | None = None,
    ) -> Plan:
        """`person_id` says whose event or goal it is. A reminder needs a `when`, and is the only kind that repeats."""
        text, kind = self._account.storable(text, "plan"), checked_choice(kind, PlanKind, "kind")
        (passage,) = self._indexer.read([text])
        with self._account.learning() as shard:
            now = self._now(shard, at)
            said = self._when(when, now, may_repeat=kind == PlanKind.REMINDER)
            if kind == PlanKind.REMINDER:
                if len(waiting(shard, self._account.settings)) >= MOST_WAITING:
                    raise InvalidInputError(f"A person can have {MOST_WAITING} reminders waiting. Cancel one first.")
                reminder = timed(shard, Reminder(id=new_id(), text=text, said_at=now), said, now)
                return self._public(shard, _required(reminder, when), now)
            if person_id is not None:
                find(shard, StoredPerson, person_id, "person")
            claim = _timed(Claim(kind.value, text, text, 1.0, change=True), said, now)
            fact = learn(
                self._account.resources,
                shard,
                claim,
                passage,
                Statement(text, now),
                source=Source.MANUAL,
                person_id=person_id,
            )
            assert fact  # Nothing overtakes a manual fact.
            return self._public(shard, fact, now)

    def edit(
        self,
        plan_id: str,
        *,
        text: str | None = None,
        when: Time | None = None,
        state: str | None = None,
        at: datetime | None = None,
    ) -> Plan:
        """None leaves a detail as it is. A new `when` moves it, and the state "upcoming" brings it back."""
        text = None if text is None else self._account.storable(text, "plan")
        becomes = None if state is None else checked_choice(state, PlanState, "state")
        if becomes == PlanState.MOVED and when is None:
            raise InvalidInputError("To move a plan, say when to.")
        with self._account.write() as shard:
            plan, now = _find(shard, plan_id), self._now(shard, at)
            if isinstance(plan, Reminder):
                self._edit_reminder(shard, plan, text, when, becomes, now)
            else:
                self._edit_fact(shard, plan, text, self._when(when, now, may_repeat=False), becomes, now)
            drop_briefs(shard)
            return self._public(shard, _find(shard, plan_id), now)

    def delete(self, plan_id: str) -> None:
        """Erases it with its history, and cuts an event's or a goal's quotes out of the stored messages."""
        with self._account.write() as shard:
            if isinstance(plan := _find(shard, plan_id), Reminder):
                remove(shard, [plan])
            while fact := next(
                (f for f in shard.view(FactIndex).of_anyone(PLANS) if plan_id in (f.id, f.plan_id)), None
            ):
                delete_fact(self._account.resources, shard, fact)
        self._indexer.catch_up(self._account)

    def calendar(self, *, at: datetime | None = None) -> str:
        """As an iCalendar file, without those that are private."""
        return calendar_of(plan for plan in self.all(at=at) if not plan.private)

    def _edit_reminder(
        self,
        shard: Shard,
        reminder: Reminder,
        text: str | None,
        when: Time | None,
        becomes: PlanState | None,
        now: datetime,
    ) -> None:
        settings = self._account.settings
        if when is not None:
            reminder = _required(moved(shard, settings, reminder, self._when(when, now, may_repeat=True), now), when)
        shard.update(reminder, text=text or reminder.text, state=becomes or reminder.state)
        shard.due = now.timestamp()  # The scheduler works out the real time when it next looks.

    def _edit_fact(
        self, shard: Shard, plan: StoredFact, text: str | None, when: When, becomes: PlanState | None, now: datetime
    ) -> None:
        resources, value = self._account.resources, text or plan.value
        (passage,) = self._indexer.read([value])
        claim = _timed(Claim(plan.attribute, value, value, 1.0, on=plan.on, clock=plan.clock), when, now)
        was = PlanState.CALLED_OFF if plan.ended_at else PlanState.DONE if plan.is_done else PlanState.UPCOMING
        new = propose(resources, claim, passage, Statement(value, now), Source.MANUAL)
        if text or when or was != PlanState.UPCOMING:
            plan = follow_plan(shard, plan, new, PlanState.MOVED if when else PlanState.UPCOMING) or plan
        if (becomes := becomes or (PlanState.MOVED if when else was)) in (PlanState.CALLED_OFF, PlanState.DONE):
            follow_plan(shard, plan, msgspec.structs.replace(new, id=new_id()), becomes)

    def _when(self, when: Time | None, now: datetime, *, may_repeat: bool) -> When:
        if isinstance(when, str) and "T" in when:
            with suppress(ValueError):
                given = datetime.fromisoformat(when)
                when = given if given.tzinfo else given.replace(tzinfo=now.tzinfo)
        if isinstance(when, datetime):
            local = checked_time(when).astimezone(now.tzinfo)
            return When(local.date(), Clock((local.time(),), is_exact=True))
        if when is None or isinstance(when, date):
            return When(when)
        said = read_when(self._account.resources, fold(clean_field(when, "time")), now)
        if not said:
            raise InvalidInputError(f"Cannot tell when {when!r} is. Write it as 2027-03-05 14:30, or Friday at 9.")
        if said.repeat and not may_repeat:
            raise InvalidInputError("Only a reminder can repeat.")
        return said

    def _now(self, shard: Shard, at: datetime | None) -> datetime:
        at = checked_time(at)
        return at.astimezone(zone_of(shard, self._account.settings, at))

    def _public(self, shard: Shard, plan: StoredFact | Reminder, now: datetime) -> Plan:
        if isinstance(plan, Reminder):
            return public_reminder(shard, self._account.settings, plan)
        return public_plan(shard, plan, now)


def _find(shard: Shard, plan_id: str) -> StoredFact | Reminder:
    if plan := shard.table(Reminder).get(plan_id) or latest_facts(shard).get(plan_id):
        return plan
    raise NotFoundError(f"There is no plan with the id {plan_id!r}.")


def _required(reminder: Reminder | None, when: Time | None) -> Reminder:
    if reminder is None:
        raise InvalidInputError("A reminder needs a time that is still to come" + (f", not {when}." if when else "."))
    return reminder


def _timed(claim: Claim, when: When, now: datetime) -> Claim:
    """What `when` leaves out stays as it is."""
    if when.delay:
        return replace(claim, on=(now + when.delay).date(), clock=(now + when.delay).time())
    clock = when.clock.times[0] if when.clock and when.clock.is_exact else claim.clock
    return replace(claim, on=when.day or claim.on or (now.date() if when else None), clock=clock)
