"""Heights and weights over time. Each is one statement of a fact."""

from datetime import datetime
from itertools import zip_longest

from msgspec.structs import replace

from zhiji.errors import NotFoundError
from zhiji.privacy.copies import drop_briefs
from zhiji.privacy.removal import remove
from zhiji.recall.indexer import Indexer
from zhiji.storage.fact_index import FactIndex
from zhiji.storage.records import Statement, StoredFact, StoredPerson
from zhiji.storage.shard import Shard, new_id
from zhiji.text.attributes import GROWTH
from zhiji.text.measurements import checked_measurement
from zhiji.text.spelling import comparable
from zhiji.types import Measurement, Source


def growth_of(shard: Shard, person_id: str) -> tuple[Measurement, ...]:
    """Oldest first."""
    measurements = (
        Measurement(said.at, attribute, fact.value, _id(fact, said.at))
        for attribute in GROWTH
        for fact in _measured(shard, person_id, attribute)
        for said in fact.statements
    )
    return tuple(sorted(measurements, key=lambda one: one.at))


def correct_measurement(indexer: Indexer, shard: Shard, measurement_id: str, value: str | None) -> StoredPerson:
    fact = shard.table(StoredFact).get(measurement_id.partition("-")[0])
    person = shard.table(StoredPerson).get(fact.person_id) if fact and fact.attribute in GROWTH else None
    wrong = [said for said in fact.statements if _id(fact, said.at) == measurement_id] if fact else []
    if not (fact and person and wrong):
        raise NotFoundError(f"There is no measurement with the id {measurement_id!r}.")
    if value is not None:
        said = Statement(checked_measurement(fact.attribute, value, wrong[0].at), wrong[0].at)
        right = replace(fact, id=new_id(), value=value, key=comparable(value), statements=(said,), source=Source.MANUAL)
        shard.put(indexer.retraced(right))
    if others := tuple(said for said in fact.statements if said not in wrong):
        shard.update(fact, statements=others)
    else:
        remove(shard, [fact])
    put_in_order(shard, _measured(shard, person.id, fact.attribute))
    drop_briefs(shard)
    return person


def put_in_order(shard: Shard, values: list[StoredFact]) -> None:
    """Of values that hold one at a time, each is replaced by the next, and the latest stands."""
    values = sorted(values, key=lambda fact: fact.said.at)
    for fact, later in zip_longest(values, values[1:]):
        shard.update(fact, ended_at=later and later.said.at, replaced_by=later and later.id)


def _measured(shard: Shard, person_id: str, attribute: str) -> list[StoredFact]:
    return [
        fact for fact in shard.view(FactIndex).every(person_id, attribute) if fact.is_believed and not fact.is_denial
    ]


def _id(fact: StoredFact, at: datetime) -> str:
    return f"{fact.id}-{int(at.timestamp())}"
