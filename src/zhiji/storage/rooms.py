"""The names of spaces and speakers."""

import unicodedata

from zhiji.errors import InvalidInputError
from zhiji.storage.shard import Shard
from zhiji.text.inputs import checked_id
from zhiji.types import DEFAULT_SPACE

MOST_ROOMS = 1000
_LONGEST_NAME = 100


def space_named(name: object) -> str:
    """As it is stored: letter case and width do not count, and the default space has no name."""
    if name is None or name == "":
        return ""
    plain = unicodedata.normalize("NFKC", _one_line(name, "space's name")).casefold()
    return "" if plain == DEFAULT_SPACE else plain


def speaker_named(name: object) -> str:
    """Exact, as a person's id is."""
    return _one_line(name, "speaker's name")


def check_room_count(shard: Shard) -> None:
    if shard is not shard.root and len(shard.rooms()) > MOST_ROOMS:
        raise InvalidInputError(f"One id can have {MOST_ROOMS:,} spaces and speakers in all. Delete some first.")


def _one_line(name: object, what: str) -> str:
    line = " ".join(checked_id(name, what).split())
    if len(line) > _LONGEST_NAME:
        raise InvalidInputError(f"The {what} has {len(line)} characters; the limit is {_LONGEST_NAME}.")
    return line
