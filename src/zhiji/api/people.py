"""Family and contacts."""

from datetime import datetime

from zhiji.api.base import Scoped, find
from zhiji.errors import InvalidInputError
from zhiji.memory.facts import FactIndex, local_day
from zhiji.memory.merging import end_fact
from zhiji.memory.people import CLOSE_FAMILY, Contact, relationship_named, resolve
from zhiji.memory.privacy import delete_fact
from zhiji.memory.profile import public_person
from zhiji.memory.removal import remove
from zhiji.pipeline.editing import set_value
from zhiji.pipeline.inputs import checked_time
from zhiji.records import Birthday, Person
from zhiji.storage.shard import Shard
from zhiji.understand.claims import Someone, relationships
from zhiji.understand.dates import next_birthday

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


class People(Scoped):
    """`user.people`."""

    def all(self) -> list[Person]:
        """The most important first."""
        with self._read() as shard:
            contacts = sorted(shard.table(Contact), key=lambda contact: (-contact.importance, contact.since))
            return [self._public(shard, contact) for contact in contacts]

    def get(self, person_id: str) -> Person:
        with self._read() as shard:
            return self._public(shard, find(shard, Contact, person_id, "person"))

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
        someone = Someone(self._relationship(relationship), self._storable(name, "name") if name else None)
        with self._learning() as shard:
            contact = resolve(shard, someone, relationships(self._core.resources), at)
            return self._change(shard, contact, importance, details, at)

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
        with self._write() as shard:
            contact = find(shard, Contact, person_id, "person")
            if name is not None:
                contact = shard.update(contact, name=self._storable(name, "name") if name else None)
            if relationship is not None:
                contact = shard.update(contact, relationship=self._relationship(relationship))
            if not contact.name and not contact.relationship:
                raise InvalidInputError("A person needs a name or a relationship.")
            return self._change(shard, contact, importance, details, checked_time(at))

    def delete(self, person_id: str) -> None:
        """Erases them and their facts. `user.forget(name)` also erases the messages that mention them."""
        with self._write() as shard:
            remove(shard, [find(shard, Contact, person_id, "person")])
            while fact := next(shard.view(FactIndex).about(person_id), None):
                delete_fact(self._core.resources, shard, fact)
        self._core.indexer.catch_up(self._user_id)

    def birthdays(self, days: int = 30, *, at: datetime | None = None) -> list[Birthday]:
        """Those within `days`, soonest first, the user's own included."""
        at = checked_time(at)
        with self._read() as shard:
            today = local_day(shard, self._core.settings, at)
            upcoming = [
                Birthday(next_birthday(value, today), contact and self._public(shard, contact))
                for contact in (None, *shard.table(Contact))
                if (value := shard.view(FactIndex).value(contact.id if contact else None, "birthday"))
            ]
        return sorted((day for day in upcoming if (day.on - today).days <= days), key=lambda day: day.on)

    def _change(
        self, shard: Shard, contact: Contact, importance: int | None, details: dict[str, str | None], at: datetime
    ) -> Person:
        if importance is not None:
            if importance not in range(1, CLOSE_FAMILY + 1):
                raise InvalidInputError(f"Importance is from 1 to {CLOSE_FAMILY}, not {importance!r}.")
            contact = shard.update(contact, importance=importance)
        for detail, value in details.items():
            if detail not in DETAILS:
                raise InvalidInputError(f"A person has no {detail!r}. The details are {', '.join(DETAILS)}.")
            if value:
                set_value(self._core, shard, DETAILS[detail], self._storable(value, detail), at, person_id=contact.id)
            elif value is not None:
                for fact in shard.view(FactIndex).standing(contact.id, DETAILS[detail]):
                    end_fact(shard, fact, at, None)
        return self._public(shard, contact)

    def _relationship(self, word: str | None) -> str | None:
        """A word that is not listed is kept as it is."""
        if not word:
            return None
        word = self._storable(word, "relationship")
        return relationship_named(self._core.resources, word) or word

    def _public(self, shard: Shard, contact: Contact) -> Person:
        return public_person(self._core.resources, shard, contact)
