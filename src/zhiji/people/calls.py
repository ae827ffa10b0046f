"""Family and contacts."""

from datetime import datetime

from zhiji.errors import InvalidInputError
from zhiji.facts.intake import set_value
from zhiji.facts.owners import resolve
from zhiji.people.details import public_person
from zhiji.privacy.hiding import delete_fact
from zhiji.privacy.removal import remove
from zhiji.reader.claims import Mention
from zhiji.recall.indexer import Indexer
from zhiji.storage.account import Account, find
from zhiji.storage.fact_history import end_fact
from zhiji.storage.fact_index import FactIndex, local_day
from zhiji.storage.records import StoredPerson
from zhiji.storage.shard import Shard
from zhiji.text.attributes import CLOSE_FAMILY, relationship_named, relationships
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
        """Someone already known by this name, or as this one relative, is updated instead."""
        if not name and not relationship:
            raise InvalidInputError("A person needs a name or a relationship.")
        at = checked_time(at)
        mention = Mention(self._relationship(relationship), self._account.storable(name, "name") if name else None)
        with self._account.learning() as shard:
            person = resolve(shard, mention, relationships(self._account.resources), at)
            return self._change(shard, person, importance, details, at)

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
        with self._account.write() as shard:
            person = find(shard, StoredPerson, person_id, "person")
            if name is not None:
                person = shard.update(person, name=self._account.storable(name, "name") if name else None)
            if relationship is not None:
                person = shard.update(person, relationship=self._relationship(relationship))
            if not person.name and not person.relationship:
                raise InvalidInputError("A person needs a name or a relationship.")
            return self._change(shard, person, importance, details, checked_time(at))

    def delete(self, person_id: str) -> None:
        """Erases them and their facts. `user.forget(name)` also erases the messages that mention them."""
        with self._account.write() as shard:
            remove(shard, [find(shard, StoredPerson, person_id, "person")])
            while fact := next(shard.view(FactIndex).about(person_id), None):
                delete_fact(self._account.resources, shard, fact)
        self._indexer.catch_up(self._account.user_id)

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
        self, shard: Shard, person: StoredPerson, importance: int | None, details: dict[str, str | None], at: datetime
    ) -> Person:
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

    def _relationship(self, word: str | None) -> str | None:
        """A word that is not listed is kept as it is."""
        if not word:
            return None
        word = self._account.storable(word, "relationship")
        return relationship_named(self._account.resources, word) or word

    def _public(self, shard: Shard, person: StoredPerson) -> Person:
        return public_person(self._account.resources, shard, person)
