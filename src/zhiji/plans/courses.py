"""Where each event and goal stands, from the facts that tell its course."""

from datetime import date, datetime, tzinfo

from zhiji.storage.fact_index import FactIndex, subject_of
from zhiji.storage.records import StoredFact
from zhiji.storage.shard import Shard
from zhiji.text.attributes import PLANS
from zhiji.types import Plan, PlanKind, PlanState


def latest_facts(shard: Shard) -> dict[str, StoredFact]:
    """By the plan's id. That of one which was called off has ended."""
    facts = (fact for fact in shard.view(FactIndex).of_anyone(PLANS) if fact.is_believed and not fact.is_denial)
    return {fact.plan_id or fact.id: fact for fact in facts if not _is_continued(shard, fact)}


def state_of(fact: StoredFact, today: date) -> PlanState:
    if fact.ended_at:
        return PlanState.CALLED_OFF
    if fact.is_done or (fact.attribute == PlanKind.EVENT and fact.on and fact.on < today):
        return PlanState.DONE
    return PlanState.MOVED if fact.moved_from else PlanState.UPCOMING


def starts_at(fact: StoredFact, zone: tzinfo) -> datetime | None:
    return datetime.combine(fact.on, fact.clock, zone) if fact.on and fact.clock is not None else None


def public_plan(shard: Shard, fact: StoredFact, now: datetime) -> Plan:
    """`now` is by their clock."""
    assert now.tzinfo
    first = shard.table(StoredFact).get(fact.plan_id) or fact
    return Plan(
        id=fact.plan_id or fact.id,
        kind=PlanKind(first.attribute),
        text=fact.value,
        state=state_of(fact, now.date()),
        said_at=fact.said.at,
        on=fact.on,
        starts=starts_at(fact, now.tzinfo),
        moved_from=fact.moved_from,
        subject=subject_of(shard, fact),
        person_id=fact.person_id,
        private=fact.private,
    )


def _is_continued(shard: Shard, fact: StoredFact) -> bool:
    successor = shard.table(StoredFact).get(fact.replaced_by)
    return successor is not None and not successor.is_denial
