"""Who last spoke in a space, so that a reply is stored with the message that it answers."""

from zhiji.storage.records import Floor
from zhiji.storage.shard import Room, Shard


def take_floor(shard: Shard) -> None:
    """The name is kept as a fingerprint, since it must outlive the erasure of its speaker."""
    space = shard.enter(Room(shard.room.space))
    speaker = shard.room.speaker and space.key.fingerprint(shard.room.speaker).hex()
    if speaker != space.state(Floor).speaker:
        space.put(Floor(speaker=speaker))


def room_with_floor(space: Shard) -> Room | None:
    """None when nothing is stored of whoever spoke last."""
    speaker = space.state(Floor).speaker
    if not speaker:
        return space.room
    rooms = (one.room for one in space.rooms() if one.room.space == space.room.space)
    return next((room for room in rooms if space.key.fingerprint(room.speaker).hex() == speaker), None)
