"""Times other people's writes while one person forgets, or is erased, in a large store."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from statistics import median

from msgspec import structs

from benchmarks.comparison.people import history
from tests.stress.ground import Ground
from zhiji import Zhiji
from zhiji.storage.records import StoredMessage
from zhiji.storage.shard import new_id

_MOST_WAIT_MS = 100
_SAMPLES = 50
# Another process, whose smallest write is all waiting. It stops when its input closes.
_NEIGHBOUR = """
import select, sys, time, zhiji
user, given = zhiji.Zhiji(sys.argv[1]).user("neighbour"), True
user.consent(given)
print(flush=True)
while not select.select([sys.stdin], [], [], 0.01)[0]:
    began = time.perf_counter()
    user.consent(given := not given)
    print((time.perf_counter() - began) * 1000)
"""


def run(ground: Ground, *, people: int = 1000, messages: int = 550, longest: int = 10_000) -> None:
    """`people` have `messages` each. Of the two who forget, one has 20 and the other `longest`."""
    store = ground.new_store()
    with Zhiji(store, threads=1) as z:
        _fill(z, people, messages, longest)
        if not ground.postgres:
            ground.note(f"the store is {z._parts.store.database.path.stat().st_size / 1e6:,.0f} MB")
    os.sync()
    with Zhiji(store, threads=1) as z:
        z.user("warming").turn("Hello")
        ground.note(f"with nobody forgetting: {_timed(store, partial(time.sleep, 2))[1]}")
        for name, count in (("small", 20), ("large", longest)):
            user = z.user(name)
            removals = {
                "forget one exchange": partial(user.forget, "gooseberries"),
                "forget a tenth": partial(user.forget, "rhubarb"),
                "erase": user.erase,
            }
            for verb, remove in removals.items():
                before = len(user.history.messages())
                longest_wait, figures = _timed(store, remove)
                ground.check(longest_wait < _MOST_WAIT_MS, f"{verb}, with {count:,} messages: {figures}")
                ground.check(len(user.history.messages()) < before, f"{verb} removed messages")


def _fill(z: Zhiji, people: int, messages: int, longest: int) -> None:
    """With copies of a few real records, since encoding so many would take an hour."""
    z.user("sample").observe(history(_SAMPLES, "sample"))
    with z._parts.store.read("sample") as shard:
        samples = list(shard.table(StoredMessage))

    def add(user_id: str, count: int) -> None:
        with z._parts.store.write(user_id) as shard:
            for number in range(count):
                sample = samples[number % len(samples)]
                shard.put(structs.replace(sample, id=new_id(), text=sample.text if number % 10 else "More rhubarb"))

    for number in range(people):
        add(f"person {number}", messages)
        add("large", longest // people)
    add("small", 18)
    for name in ("small", "large"):
        z.user(name).turn("I'm allergic to gooseberries")
        z.user(name).replied("No gooseberries, then.")


def _timed(store: str, action: Callable[[], object]) -> tuple[float, str]:
    command = [sys.executable, "-c", _NEIGHBOUR, store]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as neighbour:
        neighbour.stdout.readline()
        began = time.perf_counter()
        action()
        seconds = time.perf_counter() - began
        time.sleep(0.1)
        waits = [float(line) for line in neighbour.communicate()[0].split()]
    return max(waits), f"{seconds:.2f} s; another's write took {median(waits):.0f} ms, and {max(waits):.0f} at most"
