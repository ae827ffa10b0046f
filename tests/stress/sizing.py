"""Measures the disk and memory that people take, and holds the cache's count of its bytes to their real use."""

import gc
import tracemalloc

import sqlalchemy as sa

from benchmarks.comparison.people import history
from tests.stress.ground import Ground
from zhiji import Zhiji

_QUESTION = "What did I say about Lisbon?"
# The cache may overcount, which only wastes room, further than it may undercount.
_LEAST_COUNTED, _MOST_COUNTED = 0.85, 1.6


def run(ground: Ground, *, people: int = 20, longest: int = 2000) -> None:
    """The longest history is one person's. Each message goes through `turn` or `replied`, as it would in a chat."""
    for crowd, messages in ((10 * people, 2), (people, 20), (max(people // 10, 1), longest // 10), (1, longest)):
        with Zhiji(store := ground.new_store()) as z:
            empty, user_ids = _disk_bytes(z), [f"person {number}" for number in range(crowd)]
            for user_id in user_ids:
                for message in history(messages, user_id):
                    say = z.user(user_id).turn if message.role == "user" else z.user(user_id).replied
                    say(message.text, at=message.at, session=message.session)
            disk = (_disk_bytes(z) - empty) / crowd
            is_whole = all(len(z.user(user_id).history.messages()) == messages for user_id in user_ids)
            ground.check(is_whole, f"each person's {messages:,} messages are stored")
        real, counted = (size / crowd for size in _memory_bytes(store, user_ids))
        ground.check(
            _LEAST_COUNTED <= counted / real <= _MOST_COUNTED,
            f"a person with {messages:,} messages: {disk / 1000:,.1f} kB on disk, {real / 1000:,.0f} kB in memory, "
            f"which the cache counts as {counted / 1000:,.0f} kB",
        )


def _disk_bytes(z: Zhiji) -> int:
    """With indexes and free space, and without the log."""
    database = z._parts.store.database
    pages = "SELECT page_count * page_size FROM pragma_page_count(), pragma_page_size()"
    tables = "SELECT pg_total_relation_size('zhiji_people') + pg_total_relation_size('zhiji_records')"
    with database.reading() as connection:
        return connection.execute(sa.text(pages if database.is_sqlite else tables)).scalar_one()


def _memory_bytes(store: str, user_ids: list[str]) -> tuple[int, int]:
    """What closing the store frees, once each person has been loaded for a turn, and what the cache counted."""
    with Zhiji(store) as z:
        z.user("warming").turn(_QUESTION)
        tracemalloc.start()
        counted = 0
        for user_id in user_ids:
            z.user(user_id).turn(_QUESTION)
            with z._parts.store.read(user_id) as shard:
                counted += shard.nbytes
        del shard
        held = _traced_bytes()
    freed = held - _traced_bytes()
    tracemalloc.stop()
    return freed, counted


def _traced_bytes() -> int:
    gc.collect()
    return tracemalloc.get_traced_memory()[0]
