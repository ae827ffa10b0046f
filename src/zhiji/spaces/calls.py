"""Listing and deleting spaces, and giving each its persona."""

from zhiji.errors import InvalidInputError, NotFoundError
from zhiji.privacy.copies import drop_briefs
from zhiji.storage.account import Account
from zhiji.storage.records import Persona, StoredFact, StoredMessage
from zhiji.storage.rooms import space_named
from zhiji.storage.shard import Room, Shard
from zhiji.types import DEFAULT_SPACE, Space


class Spaces:
    """`user.spaces`. `z.user(id, space=name)` is the way into one, which begins when something is stored in it."""

    def __init__(self, account: Account) -> None:
        self._account = account

    def all(self) -> list[Space]:
        """The default space, and then the others by name."""
        with self._account.read() as shard:
            return [_public(shard, name) for name in sorted({one.room.space for one in shard.rooms()})]

    def current(self) -> Space:
        with self._account.read() as shard:
            return _public(shard, shard.room.space)

    def set_persona(self, persona: str | None) -> Space:
        """Who the assistant is in this space. An empty one leaves that to the `persona` setting."""
        text = self._account.storable(persona, "persona") if persona else None
        with self._account.write() as shard:
            shard.enter(Room(shard.room.space)).put(Persona(text=text))
            drop_briefs(shard)
            return _public(shard, shard.room.space)

    def delete(self, name: str) -> None:
        """Erases what is stored in it, and its groups. What it shares with the other spaces stays."""
        if not (space := space_named(name)):
            raise InvalidInputError("The default space cannot be deleted. `erase` erases every space.")
        with self._account.write() as shard:
            rooms = [one for one in shard.rooms() if one.room.space == space]
            if not rooms:
                raise NotFoundError(f"There is no space called {name!r}.")
            for room in rooms:
                room.clear()


def _public(shard: Shard, name: str) -> Space:
    rooms = [one for one in shard.rooms() if one.room.space == name]
    own = shard.enter(Room(name))
    return Space(
        name=name or DEFAULT_SPACE,
        persona=own.state(Persona).text,
        messages=len(own.table(StoredMessage)),
        facts=sum(fact.ended_at is None for fact in own.table(StoredFact)),
        speakers=tuple(sorted(one.room.speaker for one in rooms if one.room.speaker)),
    )
