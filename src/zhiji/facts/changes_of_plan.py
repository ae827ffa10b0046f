"""Finds the event or goal that a later message means, and moves, ends or finishes it.

Each change is a new fact that replaces the one before, so it can be undone, hidden and forgotten like any other.
"""

from datetime import timedelta
from itertools import islice

from msgspec.structs import replace

from zhiji.reader.claims import Claim
from zhiji.reader.passage import Passage
from zhiji.recall.terms import share_said
from zhiji.resources import Resources
from zhiji.storage.fact_history import end_fact
from zhiji.storage.fact_index import FactIndex
from zhiji.storage.records import StoredFact, StoredMessage
from zhiji.storage.shard import Shard
from zhiji.storage.timeline import Timeline
from zhiji.text.attributes import PLANS, attribute_of
from zhiji.text.dates import find_dates
from zhiji.text.spelling import fold
from zhiji.types import PlanState, Source

_MOST = 0.5
_AT_HAND = 4  # messages
_LATELY = timedelta(days=7)
_READ_CHARACTERS = 400
_COMPARED_PLANS = 40
_KEPT_REPEATS = 8
_BARE_BYTES = 40


def plan_meant(
    resources: Resources, shard: Shard, claim: Claim, new: StoredFact, passage: Passage
) -> StoredFact | None:
    """`new` is the claim as a fact. One that changes nothing means a plan only if it plainly repeats it."""
    if not (claim.becomes or (new.is_believed and new.source == Source.STATED)):
        return None
    plans = [plan for plan in _open_plans(resources, shard, new) if claim.becomes or _may_repeat(new, plan)]
    said = passage.folded[:_READ_CHARACTERS]

    def fit(plan: StoredFact) -> float:
        if not claim.becomes:
            share = min(share_said(resources, new.key, plan.key), 2 * share_said(resources, plan.key, new.key))
            return share if share > _MOST else 0
        named = share_said(resources, plan.key, said)
        if not new.key:  # A plan that this very message brings is not the one that it changes.
            is_older = plan.statements[0].message_id != new.said.message_id
            return is_older * (named + share_said(resources, _undated(resources, plan), said))
        told = share_said(resources, new.key, _told_of(shard, plan))
        return told + named + (plan.person_id == new.person_id) / 4 if told > _MOST or named == 1 else 0

    best = max(plans, key=fit, default=None)
    if best and fit(best):
        return best
    return _at_hand(shard, plans, new, said) if claim.becomes and new.is_believed and not new.key else None


def follow_plan(shard: Shard, plan: StoredFact, new: StoredFact, becomes: PlanState | None) -> StoredFact | None:
    """Returns the fact that now stands for the plan, if one does."""
    if plan.ended_at and becomes not in (PlanState.MOVED, PlanState.UPCOMING):  # A mere mention does not revive it.
        return None
    if not new.is_believed:
        shard.update(plan, may_be_off=True)
        return None
    if becomes is None and new.on in (None, plan.on):
        is_known = any(said.message_id == new.said.message_id is not None for said in plan.statements)
        statements = (*plan.statements[:1], *plan.statements[1:][-_KEPT_REPEATS:], new.said)
        return (
            plan
            if is_known
            else shard.update(plan, statements=statements, clock=new.clock or plan.clock, may_be_off=False)
        )
    named = new if new.source == Source.MANUAL else plan
    first = shard.table(StoredFact).get(plan.plan_id) or plan
    successor = replace(
        new,
        attribute="event" if becomes == PlanState.DONE else first.attribute,
        value=named.value,
        key=named.key,
        person_id=plan.person_id,
        topic=plan.topic,
        private=plan.private,
        giveaways=plan.giveaways,
        plan_id=plan.plan_id or plan.id,
        moved_from=plan.moved_from,
    )
    if becomes == PlanState.CALLED_OFF:
        successor = replace(successor, ended_at=new.said.at, replaced_by=new.id, trace=None)
    elif becomes == PlanState.DONE:
        had_passed = plan.on is not None and plan.on <= new.said.at.date()
        successor = replace(successor, is_done=True, on=plan.on if had_passed else new.on, clock=None)
    elif becomes == PlanState.MOVED:
        is_same_day = new.on is None and new.clock is not None
        successor = replace(successor, on=plan.on if is_same_day else new.on, moved_from=plan.on)
    shard.put(successor)
    end_fact(shard, plan, new.said.at, successor.id, is_outdated=becomes == PlanState.CALLED_OFF)
    return None if successor.is_denial else successor


def _open_plans(resources: Resources, shard: Shard, new: StoredFact) -> list[StoredFact]:
    """Newest first, and after them those called off lately. What is said of one person is no word on another's."""
    at, facts = new.said.at, shard.table(StoredFact)

    def is_open(plan: StoredFact) -> bool:
        if plan.ended_at:
            successor = facts.get(plan.replaced_by)
            return bool(successor and successor.is_denial and successor != plan and at - plan.ended_at < 3 * _LATELY)
        return not plan.is_done and plan.is_current(attribute_of(resources, plan.attribute), at)

    plans = (
        plan
        for plan in shard.view(FactIndex).of_anyone(PLANS)
        if plan.said.at <= at and new.person_id in (None, plan.person_id or new.person_id) and is_open(plan)
    )
    return sorted(plans, key=lambda plan: (not plan.ended_at, plan.said.at), reverse=True)[:_COMPARED_PLANS]


def _may_repeat(new: StoredFact, plan: StoredFact) -> bool:
    """An interview on another day may be a second one."""
    is_same_day = new.on in (None, plan.on) or plan.on is None
    return (new.on is None if plan.ended_at else is_same_day) and (new.person_id, new.attribute) == (
        plan.person_id,
        plan.attribute,
    )


def _told_of(shard: Shard, plan: StoredFact) -> str:
    """ "Cardiff" stands for a viewing there, though only the message said where it was."""
    messages = (shard.table(StoredMessage).get(said.message_id) for said in plan.statements[-3:])
    return fold("\n".join([*plan.words(), *(message.text[:_READ_CHARACTERS] for message in messages if message)]))


def _undated(resources: Resources, plan: StoredFact) -> str:
    """The words in which it was first told, but for its day, which many messages share."""
    quote = fold(plan.statements[0].quote)
    for start, end in (found.span for found in find_dates(resources, quote, plan.said.at.date())):
        quote = quote[:start] + " " * (end - start) + quote[end:]
    return quote


def _at_hand(shard: Shard, plans: list[StoredFact], new: StoredFact, said: str) -> StoredFact | None:
    """What "it" is: the one plan that was just spoken of, or for a bare message, the only one of late."""
    plans = [plan for plan in plans if not plan.ended_at]
    for message in islice(shard.view(Timeline).before(new.said.at), _AT_HAND):
        if message.id != new.said.message_id and (message.session == new.said.session or message.fact_id):
            near = [one for one in plans if one.id == message.fact_id or one.said.message_id == message.id]
            if near:
                return near[0] if len(near) == 1 else None
    lately = [plan for plan in plans if new.said.at - plan.said.at < _LATELY]
    return lately[0] if len(lately) == 1 and len(said.encode()) <= _BARE_BYTES else None
