"""Facts that are typed in rather than said."""

from datetime import datetime

from zhiji.errors import InvalidInputError
from zhiji.memory.facts import Statement, StoredFact
from zhiji.pipeline.core import Core
from zhiji.pipeline.learning import learn
from zhiji.records import Source
from zhiji.storage.shard import Shard
from zhiji.understand.answers import read_answer
from zhiji.understand.claims import Claim
from zhiji.understand.dates import read_birthday
from zhiji.understand.text import fold
from zhiji.zones import parse_zone


def typed_value(core: Core, attribute: str, value: str, at: datetime) -> str:
    """The few attributes that code relies on have one spelling each."""
    if attribute == "timezone":
        return str(parse_zone(fold(value)))
    if attribute == "birthday":
        if birthday := read_birthday(core.resources, fold(value), at.date()):
            return birthday
        raise InvalidInputError(f"Cannot tell which day {value!r} is. Write it as 1990-03-05, 03-05 or lunar 08-15.")
    if attribute == "has_children":
        answer = read_answer(core.resources, fold(value))
        return value if answer is None else "yes" if answer else "no"
    return value


def set_value(
    core: Core,
    shard: Shard,
    attribute: str,
    value: str,
    at: datetime,
    *,
    person_id: str | None = None,
    like: StoredFact | None = None,
) -> StoredFact:
    """Stores a value by hand, as its own quote. It takes the topic and date of `like`."""
    value = typed_value(core, attribute, value, at)
    claim = Claim(
        attribute, value, value, 1.0, like.topic if like else "other", change=True, on=like.on if like else None
    )
    (passage,) = core.indexer.read([value])
    fact = learn(core, shard, claim, passage, Statement(value, at), source=Source.MANUAL, person_id=person_id)
    assert fact  # Nothing overtakes a manual fact.
    return fact
