"""Decides what a new statement does to what is already believed."""

import re
from datetime import datetime

import Stemmer
from msgspec.structs import replace

from zhiji.reader.claims import DOUBTFUL, SURE
from zhiji.storage.fact_history import end_fact, relabel
from zhiji.storage.fact_index import FactIndex
from zhiji.storage.records import Before, Statement, StoredFact
from zhiji.storage.shard import Shard
from zhiji.text.attributes import GROWTH, NAMES, Attribute
from zhiji.text.spelling import mentions
from zhiji.text.zones import is_misdated
from zhiji.types import Source

_SHARE_OF_DOUBT_LEFT_BY_A_REPEAT = 0.6
_ENOUGH_TO_REPLACE = 0.75  # where the speaker has marked no change
_KEPT_STATEMENTS = 50
_AUTHORITY = [Source.INFERRED, Source.STATED, Source.CONFIRMED, Source.MANUAL]
_YEAR = re.compile(r"\d{4}-")
_WORD = re.compile(r"\w+")


def merge(
    shard: Shard, new: StoredFact, attribute: Attribute, *, change: bool = False, nests: bool = True
) -> StoredFact | None:
    """Returns the fact as stored, or None when something said later has already overtaken it.

    `change` is True when the speaker marked a change or a correction.
    """
    index = shard.view(FactIndex)
    same = (_nested if attribute.nests else _with_year)(index, new) if nests else None
    if same:
        fuller = max(same, new, key=lambda fact: len(fact.key))
        new = replace(new, value=fuller.value, key=fuller.key, trace=fuller.trace)
        if fuller is not same:
            shard.update(same, value=new.value, key=new.key, trace=new.trace)
    twins = [fact for fact in index.with_value(new.person_id, new.attribute, new.key) if fact.on == new.on]
    twin = next((fact for fact in twins if fact.ended_at is None), None)
    rivals = _rivals(index, new, attribute, change=change)
    believed = [rival for rival in rivals if rival.source != Source.INFERRED and rival.is_believed]
    if twin is None and (overtaken := _overtaken(index, new, believed)):
        end_fact(shard, new, *overtaken)
        return None
    is_unclear = attribute.stable and believed and not change and new.source == Source.STATED
    if is_unclear and not any(new.key in rival.key or rival.key in new.key for rival in believed):
        new = replace(new, confidence=min(new.confidence, DOUBTFUL))
    is_weaker = not change and any(new.confidence < min(rival.confidence, _ENOUGH_TO_REPLACE) for rival in believed)
    if twin is None and (is_weaker or any(_outweighs(rival, new, attribute) for rival in believed)):
        new = replace(new, confidence=min(new.confidence, DOUBTFUL))
    fact = shard.put(_strengthened(twin, new, same or twin) if twin else new)
    if fact.is_believed:
        for rival in rivals:
            if change or not _is_later(rival, fact) or rival not in believed:
                end_fact(shard, rival, fact.said.at, fact.id)
        relabel(shard, fact)
    return fact


def withdraw(shard: Shard, denial: StoredFact, attribute: Attribute) -> None:
    """Ends the facts that `denial` names, or with no value, all of its attribute."""
    index, at = shard.view(FactIndex), denial.said.at
    standing = index.standing(denial.person_id, denial.attribute)
    ended = [fact for fact in standing if not _is_later(fact, denial) and _denies(denial, fact.key)]
    if not any(fact.is_denial for fact in index.with_value(denial.person_id, denial.attribute, denial.key)):
        spared = [fact for fact in ended if _outweighs(fact, denial, attribute)]
        ended = [fact for fact in ended if fact not in spared]
        for fact in spared:
            if not _is_established(fact):  # It is asked about, and an allergy stays in the brief meanwhile.
                shard.update(fact, confidence=min(fact.confidence, DOUBTFUL))
    for fact in ended:
        end_fact(shard, fact, at, denial.id)
    # One sentence may deny a value under every attribute that could hold it. The history need not show each try.
    if denial.key and not ended and _is_noted(index, denial):
        return
    # Kept so that an older statement, imported later, is known to be over.
    shard.put(replace(denial, ended_at=at, replaced_by=denial.id, trace=None))


def _outweighs(fact: StoredFact, new: StoredFact, attribute: Attribute) -> bool:
    """What keeps them safe, was vouched for or was said on several days does not yield to one uncertain reading."""
    is_uncertain = new.source == Source.STATED and new.confidence < SURE
    return is_uncertain and (attribute.safety or _is_established(fact))


def _is_established(fact: StoredFact) -> bool:
    is_repeated = fact.source == Source.STATED and len({said.at.date() for said in fact.statements}) > 1
    return is_repeated or fact.source in (Source.CONFIRMED, Source.MANUAL)


def _denies(denial: StoredFact, key: str) -> bool:
    """Selling "the old Vespa" ends "Vespa". An allergy ends only by its own name: coconut milk is not milk."""
    if denial.key and denial.attribute == "allergy":
        return _stems(key) == _stems(denial.key)
    return not denial.key or _contains(key, denial.key) or mentions(denial.key, key)


def _is_later(fact: StoredFact, other: StoredFact) -> bool:
    return fact.said.at > other.said.at and not is_misdated(fact.said.at, other.said.at)


def _is_noted(index: FactIndex, denial: StoredFact) -> bool:
    beside = index.last_said_in(denial.said.message_id or "")
    return any(fact.key == denial.key and fact.is_denial for fact in beside)


def _contains(whole: str, part: str) -> bool:
    """Whatever their endings and order: "edit wedding videos" contains "video editing"."""
    return mentions(whole, part) or set() < _stems(part) <= _stems(whole)


def _stems(key: str) -> set[str]:
    return set(Stemmer.Stemmer("english", 0).stemWords(_WORD.findall(key)))


def _nested(index: FactIndex, new: StoredFact) -> StoredFact | None:
    """The believed fact that `new` repeats in more or fewer words. Of several, one with the very same value."""
    nested = [
        fact
        for fact in index.standing(new.person_id, new.attribute)
        if fact.is_believed and new.is_believed and (_contains(fact.key, new.key) or _contains(new.key, fact.key))
    ]
    return max(nested, key=lambda fact: (fact.key == new.key, fact.said.at), default=None)


def _with_year(index: FactIndex, new: StoredFact) -> StoredFact | None:
    """The birthday that `new` repeats without its year."""
    known = index.standing(new.person_id, new.attribute) if new.attribute == "birthday" else []
    return next((fact for fact in known if fact.value != _YEAR.sub("", fact.value) == new.value), None)


def _rivals(index: FactIndex, new: StoredFact, attribute: Attribute, *, change: bool) -> list[StoredFact]:
    """The standing facts that cannot hold together with the new one."""
    if attribute.single and not (new.person_id and new.attribute in NAMES):  # Others go by several names.
        return [fact for fact in index.standing(new.person_id, new.attribute) if fact.key != new.key]
    if attribute.opposite is None:
        return []
    # Disliking iced coffee leaves liking coffee; disliking coffee does not leave liking iced coffee.
    return [
        fact
        for name in (attribute.opposite, *(attribute.reaches if change else ()))
        for fact in index.standing(new.person_id, name)
        if mentions(fact.key, new.key) or (change and mentions(new.key, fact.key))
    ]


def _overtaken(index: FactIndex, new: StoredFact, believed: list[StoredFact]) -> tuple[datetime, str] | None:
    """When, and by which fact, a statement that arrives late had stopped being true."""
    if new.source in (Source.MANUAL, Source.CONFIRMED) and new.attribute not in GROWTH:
        return None
    if new.source == Source.INFERRED:
        return (new.said.at, believed[0].id) if believed else None
    denials = [
        fact for key in {new.key, ""} for fact in index.with_value(new.person_id, new.attribute, key) if fact.is_denial
    ]
    return min(((fact.said.at, fact.id) for fact in believed + denials if _is_later(fact, new)), default=None)


def _strengthened(old: StoredFact, new: StoredFact, before: StoredFact) -> StoredFact:
    surer = max(old, new, key=lambda fact: (fact.is_believed, fact.confidence))
    confidence = surer.confidence
    # A joke told twice is still a joke.
    if (
        surer.is_believed
        and new.source == Source.STATED
        and all(said.session != new.said.session for said in old.statements)
    ):
        confidence = 1 - (1 - confidence) * _SHARE_OF_DOUBT_LEFT_BY_A_REPEAT
    known = set(map(_occasion, old.statements))
    stood = Before(before.value, before.confidence, before.believed_from)
    added = [replace(said, before=stood) for said in new.statements if _occasion(said) not in known]
    statements = sorted((*old.statements, *added), key=lambda said: said.at)
    return replace(
        new if statements[-1] in added else old,
        id=old.id,
        shared_from=old.shared_from,
        plan_id=old.plan_id,
        moved_from=old.moved_from,
        is_done=old.is_done or new.is_done,
        clock=new.clock or old.clock,
        private=old.private,
        giveaways=old.giveaways,
        statements=tuple(statements[-_KEPT_STATEMENTS:]),
        source=max(old.source, new.source, key=_AUTHORITY.index),
        confidence=round(confidence, 3),
        believed_from=surer.believed_from,
    )


def _occasion(said: Statement) -> object:
    """A message counts once, however often it is read."""
    return said.message_id or (said.quote, said.at)
