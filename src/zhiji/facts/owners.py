"""Which person a fact is about."""

import re
from collections.abc import Callable
from datetime import datetime

from zhiji.reader.claims import Mention
from zhiji.resources import Resources
from zhiji.storage.fact_index import FactIndex, names_of
from zhiji.storage.records import StoredPerson
from zhiji.storage.shard import Shard, new_id
from zhiji.text.attributes import RELATIONSHIP, Relationship, relationships
from zhiji.text.spelling import fold

_FAMILY = 4
_PARTNER, _FRIEND = "partner", "friend"
_SHORTEST_STEM = 3
_PET_FORM = re.compile(r"[老小大阿]([^\x00-\x7f])|([^\x00-\x7f])(?:\2|[哥姐总叔姨]|老师)")


def known_names(shard: Shard) -> set[str]:
    return {name for person in shard.table(StoredPerson) for name in names_of(shard, person)}


def is_meant(resources: Resources, shard: Shard, mention: Mention | None, person_id: str | None) -> bool:
    person = shard.table(StoredPerson).get(person_id)
    if mention is None or person is None:
        return mention is None and person is None
    if mention.name:
        return fold(mention.name) in names_of(shard, person)
    return compatible(person.relationship, mention.relationship, relationships(resources))


def may_be_meant(shard: Shard, mention: Mention, kinds: dict[str, Relationship]) -> list[StoredPerson]:
    """Those who fit best, the last spoken of first. With more than one, it is unclear who is meant."""
    people, kind = list(shard.table(StoredPerson)), kinds.get(mention.relationship or "")
    related = [person for person in people if compatible(person.relationship, mention.relationship, kinds)]
    if mention.name:
        fitting = [person for person in people if _could_also_be(person.relationship, mention.relationship, kinds)]
        named = _called(shard, mention.name, fitting, is_same_name) or _called(shard, mention.name, fitting, _is_part)
        found = [person for person in named if person in related] or named
        found = found or _called(shard, mention.name, related, resemble)
    elif kind and kind.single:
        found = sorted(related, key=lambda person: person.since)[-1:]
    elif _is_kin(kind):
        found = (
            [person for person in related if person.relationship == mention.relationship]
            if kind and kind.broader
            else []
        )
        found = found or related
    else:  # Any of a hundred colleagues is "my colleague".
        found = [person for person in related if person.name is None][:1]
    return sorted(found, key=lambda person: _last_spoken_of(shard, person), reverse=True) if found[1:] else found


def resolve(
    shard: Shard, mention: Mention, kinds: dict[str, Relationship], at: datetime, message_id: str | None = None
) -> StoredPerson:
    """Finds or adds the person, joining a name and a relationship that were first heard apart."""
    fitting = may_be_meant(shard, mention, kinds)
    if fitting[1:]:
        return fitting[0]
    found, kind = next(iter(fitting), None), kinds.get(mention.relationship or "")
    if mention.name and kind and (kind.single or _is_kin(kind)):
        related = [
            one for one in shard.table(StoredPerson) if compatible(one.relationship, mention.relationship, kinds)
        ]
        unnamed = next((person for person in related if person.name is None), None)
        if unnamed and (kind.single or len(related) == 1):
            found = absorb(shard, found, unnamed) if found else unnamed
    found = found or StoredPerson(id=new_id(), since=at, met_in=message_id)
    found = shard.update(found, name=found.name or mention.name)
    known = kinds.get(found.relationship or "")
    is_newer = kind and known and kind.broader == known.broader == _PARTNER and kind != known and at > found.since
    if mention.relationship and (found.relationship in (None, kind and kind.broader) or is_newer):
        importance = kind.importance if kind else found.importance
        return shard.update(found, relationship=mention.relationship, since=at, importance=importance)
    return found


def resemble(name: str, other: str) -> bool:
    """Whether one folded name may be a pet form of the other: 涵涵 of 周子涵, 老周 of 周凯, "kat" of "katherine"."""
    short, full = sorted((name, other), key=lambda one: (len(one), not _PET_FORM.fullmatch(one)))
    if form := _PET_FORM.fullmatch(short):
        return form[form.lastindex or 0] in (full[0], full[-1]) and not _PET_FORM.fullmatch(full)
    return len(short) >= _SHORTEST_STEM and short.isascii() and full.startswith(short) and " " not in short


def is_same_name(name: str, other: str) -> bool:
    """A possessive typed with no apostrophe is the name too: "priyas bday"."""
    return other in (name, name.removesuffix("s"), name.removesuffix("'s")) or name == other.removesuffix("s")


def _is_part(name: str, other: str) -> bool:
    """ "Ivy" is part of "Ivy Chen", and 子涵 of 周子涵."""
    short, full = sorted((name, other), key=len)
    return full.startswith(f"{short} ") if full.isascii() else len(short) > 1 and full[1:] == short


def _called(
    shard: Shard, name: str, people: list[StoredPerson], fits: Callable[[str, str], bool]
) -> list[StoredPerson]:
    """With "Ivy Chen" known as "Ivy" too, "Ivy Park" is still someone else."""
    said = fold(name)

    def is_called(names: list[str]) -> bool:
        has_another_surname = " " in said and said not in names and any(" " in known for known in names)
        return not has_another_surname and any(fits(said, known) for known in names)

    return [person for person in people if is_called(names_of(shard, person))]


def _is_kin(kind: Relationship | None) -> bool:
    return kind is not None and (kind.importance >= _FAMILY or kind.gender is not None)


def _last_spoken_of(shard: Shard, person: StoredPerson) -> datetime:
    return max([person.since, *(fact.said.at for fact in shard.view(FactIndex).about(person.id) if fact.is_believed)])


def compatible(known: str | None, said: str | None, kinds: dict[str, Relationship]) -> bool:
    if known is None or said is None:
        return False
    return known == said or any(a in kinds and kinds[a].broader == b for a, b in ((known, said), (said, known)))


def _could_also_be(known: str | None, said: str | None, kinds: dict[str, Relationship]) -> bool:
    """A girlfriend becomes a wife, and a colleague may be a friend. A sister is no colleague of the same name."""
    if known is None or said is None or compatible(known, said, kinds):
        return True
    pair = [kinds.get(known), kinds.get(said)]
    are_partners = all(kind and kind.broader == _PARTNER for kind in pair)
    return are_partners or None in pair or (_FRIEND in (known, said) and not any(map(_is_kin, pair)))


def could_be_one(one: StoredPerson, other: StoredPerson, kinds: dict[str, Relationship]) -> bool:
    """As far as their relationships go."""
    are_strangers = not any(_is_kin(kinds.get(person.relationship or "")) for person in (one, other))
    return are_strangers or _could_also_be(one.relationship, other.relationship, kinds)


def absorb(shard: Shard, kept: StoredPerson, duplicate: StoredPerson) -> StoredPerson:
    """Where both have a relationship, that of `kept` stands."""
    index = shard.view(FactIndex)
    label = next(iter(index.standing(kept.id, RELATIONSHIP)), None)
    for fact in list(index.about(duplicate.id)):
        is_overruled = label and fact.attribute == RELATIONSHIP and not fact.ended_at
        ending = {"ended_at": label.said.at, "replaced_by": label.id} if label and is_overruled else {}
        shard.update(fact, person_id=kept.id, **ending)
    shard.delete(duplicate)
    return shard.update(
        kept,
        name=kept.name or duplicate.name,
        relationship=kept.relationship or duplicate.relationship,
        gender=kept.gender or duplicate.gender,
        importance=max(kept.importance, duplicate.importance),
        met_in=duplicate.met_in and kept.met_in,
    )
