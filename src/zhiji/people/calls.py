"""Family and contacts."""

from collections.abc import Iterable
from datetime import datetime

from zhiji.errors import InvalidInputError
from zhiji.facts.intake import set_value, typed_value
from zhiji.facts.owners import compatible, may_be_meant, resolve
from zhiji.people.details import public_person
from zhiji.people.growth import correct_measurement
from zhiji.people.identity import merge_people, split_person
from zhiji.privacy.hiding import delete_fact
from zhiji.privacy.removal import remove
from zhiji.reader.claims import Mention
from zhiji.recall.indexer import Indexer
from zhiji.storage.account import Account, find
from zhiji.storage.fact_history import end_fact
from zhiji.storage.fact_index import FactIndex, local_day
from zhiji.storage.records import StoredFact, StoredPerson
from zhiji.storage.shard import Shard, new_id
from zhiji.text.attributes import CHILDREN, CLOSE_FAMILY, RELATIONSHIP, relationship_named, relationships
from zhiji.text.dates import next_birthday
from zhiji.text.inputs import checked_time
from zhiji.types import Birthday, Person

# The details that `add` and `edit` take, and the attribute of the fact that each is stored as.
DETAILS = {
    "birthday": "birthday",
    "gender": "gender",
    "phone": "phone",
    "email": "email",
    "height": "height",
    "weight": "weight",
    "note": "note",
    "health_note": "health_concerns",
    "interaction": "contact",
}
_IDENTIFYING = ("birthday", "gender", "phone", "email")


class People:
    """`user.people`."""

    def __init__(self, account: Account, indexer: Indexer) -> None:
        self._account = account
        self._indexer = indexer

    def all(self) -> list[Person]:
        """The most important first."""
        with self._account.read() as shard:
            people = sorted(shard.table(StoredPerson), key=lambda person: (-person.importance, person.since))
            return [self._public(shard, person) for person in people]

    def get(self, person_id: str) -> Person:
        with self._account.read() as shard:
            return self._public(shard, find(shard, StoredPerson, person_id, "person"))

    def add(
        self,
        name: str | None = None,
        relationship: str | None = None,
        *,
        importance: int | None = None,
        at: datetime | None = None,
        **details: str | None,
    ) -> Person:
        """Someone already known by this name, or as this one relative, is updated, unless a detail differs."""
        if not name and not relationship:
            raise InvalidInputError("A person needs a name or a relationship.")
        at, kinds = checked_time(at), relationships(self._account.resources)
        mention = Mention(self._relationship(relationship), self._account.storable(name, "name") if name else None)
        with self._account.learning() as shard:
            known = may_be_meant(shard, mention, kinds)
            if known[1:] or (known and name and self._differs(shard, known[0], mention, details, at)):
                person = shard.put(StoredPerson(id=new_id(), name=mention.name, since=at))
            else:
                person = shard.update(resolve(shard, mention, kinds, at), met_in=None)
            self._relate(shard, person, person.relationship or mention.relationship, at)
            return self._change(shard, person.id, importance, details, at)

    def edit(
        self,
        person_id: str,
        *,
        name: str | None = None,
        relationship: str | None = None,
        importance: int | None = None,
        at: datetime | None = None,
        **details: str | None,
    ) -> Person:
        """None leaves a detail as it is, and "" clears it. Notes, interactions and measurements add to the old."""
        at = checked_time(at)
        with self._account.write() as shard:
            person = find(shard, StoredPerson, person_id, "person")
            if name is not None:
                person = shard.update(person, name=self._account.storable(name, "name") if name else None)
            if not (person.name or (person.relationship if relationship is None else relationship)):
                raise InvalidInputError("A person needs a name or a relationship.")
            person = shard.update(person, met_in=None)
            if relationship is not None:
                self._relate(shard, person, self._relationship(relationship), at)
            return self._change(shard, person.id, importance, details, at)

    def merge(self, person_id: str, into: str, *, at: datetime | None = None) -> Person:
        """They are one person. `into` keeps its name and relationship, and gets the other's facts and names."""
        if person_id == into:
            raise InvalidInputError("To merge, name two different people.")
        with self._account.write() as shard:
            duplicate, kept = (find(shard, StoredPerson, one, "person") for one in (person_id, into))
            return self._public(
                shard, merge_people(self._account.resources, self._indexer, shard, kept, duplicate, checked_time(at))
            )

    def split(
        self,
        person_id: str,
        facts: Iterable[str] = (),
        *,
        name: str | None = None,
        relationship: str | None = None,
        at: datetime | None = None,
    ) -> Person:
        """They are two people. Returns the new one, with the facts of these ids, and by default the same name."""
        at, name = checked_time(at), self._account.storable(name, "name") if name else None
        with self._account.write() as shard:
            person = find(shard, StoredPerson, person_id, "person")
            theirs = [find(shard, StoredFact, fact_id, "fact") for fact_id in facts]
            if strays := [fact.id for fact in theirs if fact.person_id != person_id]:
                raise InvalidInputError(f"The fact {strays[0]!r} is not about this person.")
            other = split_person(shard, person, theirs, name, at)
            self._relate(shard, other, self._relationship(relationship) or other.relationship, at)
            halves = [shard.table(StoredPerson)[one.id] for one in (person, other)]
            if not all(half.name or half.relationship for half in halves):
                raise InvalidInputError("Each of the two needs a name or a relationship.")
            return self._public(shard, halves[1])

    def correct(self, measurement_id: str, value: str | None) -> Person:
        """Gives a height or a weight of `Person.growth` another value, on the same date. None removes it."""
        value = None if value is None else self._account.storable(value, "measurement")
        with self._account.write() as shard:
            return self._public(shard, correct_measurement(self._indexer, shard, measurement_id, value))

    def delete(self, person_id: str) -> None:
        """Erases them and their facts. `user.forget(name)` also erases the messages that mention them."""
        with self._account.write() as shard:
            remove(shard, [find(shard, StoredPerson, person_id, "person")])
            while fact := next(shard.view(FactIndex).about(person_id), None):
                delete_fact(self._account.resources, shard, fact)
        self._indexer.catch_up(self._account)

    def birthdays(self, days: int = 30, *, at: datetime | None = None) -> list[Birthday]:
        """Those within `days`, soonest first, the user's own included."""
        at = checked_time(at)
        with self._account.read() as shard:
            today = local_day(shard, self._account.settings, at)
            upcoming = [
                Birthday(next_birthday(value, today), person and self._public(shard, person))
                for person in (None, *shard.table(StoredPerson))
                if (value := shard.view(FactIndex).value(person.id if person else None, "birthday"))
            ]
        return sorted((day for day in upcoming if (day.on - today).days <= days), key=lambda day: day.on)

    def _change(
        self, shard: Shard, person_id: str, importance: int | None, details: dict[str, str | None], at: datetime
    ) -> Person:
        person = shard.table(StoredPerson)[person_id]
        if importance is not None:
            if importance not in range(1, CLOSE_FAMILY + 1):
                raise InvalidInputError(f"Importance is from 1 to {CLOSE_FAMILY}, not {importance!r}.")
            person = shard.update(person, importance=importance)
        for detail, value in details.items():
            if detail not in DETAILS:
                raise InvalidInputError(f"A person has no {detail!r}. The details are {', '.join(DETAILS)}.")
            if value:
                set_value(
                    self._account.resources,
                    self._indexer,
                    shard,
                    DETAILS[detail],
                    self._account.storable(value, detail),
                    at,
                    person_id=person.id,
                )
            elif value is not None:
                for fact in shard.view(FactIndex).standing(person.id, DETAILS[detail]):
                    end_fact(shard, fact, at, None)
        return self._public(shard, person)

    def _relate(self, shard: Shard, person: StoredPerson, relationship: str | None, at: datetime) -> None:
        resources, index = self._account.resources, shard.view(FactIndex)
        if relationship is None:
            remove(shard, index.every(person.id, RELATIONSHIP))
            shard.update(person, relationship=None)
        elif relationship != index.value(person.id, RELATIONSHIP):
            if (kind := relationships(resources).get(relationship)) and not person.relationship:
                shard.update(person, importance=kind.importance)
            set_value(resources, self._indexer, shard, RELATIONSHIP, relationship, at, person_id=person.id)
        if relationship in CHILDREN and index.value(None, "has_children") != "yes":
            set_value(resources, self._indexer, shard, "has_children", "yes", at)

    def _differs(
        self, shard: Shard, person: StoredPerson, mention: Mention, details: dict[str, str | None], at: datetime
    ) -> bool:
        """Whether what is given is of a namesake."""
        held = {name: shard.view(FactIndex).value(person.id, name) for name in _IDENTIFYING if details.get(name)}
        given = {name: typed_value(self._account.resources, name, details[name] or "", at) for name in held}
        is_another = any(old and old not in given[name] and given[name] not in old for name, old in held.items())
        kinds = relationships(self._account.resources)
        is_related_so = compatible(person.relationship, mention.relationship, kinds)
        return is_another or bool(person.relationship and mention.relationship and not is_related_so)

    def _relationship(self, word: str | None) -> str | None:
        """A word that is not listed is kept as it is."""
        if not word:
            return None
        word = self._account.storable(word, "relationship")
        return relationship_named(self._account.resources, word) or word

    def _public(self, shard: Shard, person: StoredPerson) -> Person:
        return public_person(self._account.resources, shard, person)
