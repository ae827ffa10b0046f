"""Times each feature through each interface, slowest first: `python -m benchmarks.interfaces`.

Each figure is the median of a few calls, after one that is not counted. A command starts a new process every time.
"""

import argparse
import json
import operator
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from benchmarks.comparison.people import copy_of, filled_store, history, new_texts
from benchmarks.comparison.processes import default_cache, isolate
from benchmarks.comparison.tables import LARGE, SMALL, markdown
from benchmarks.comparison.timing import milliseconds, require
from benchmarks.comparison.zhiji_alone import run_command
from tests.serving import ServeCommand
from zhiji import User, Zhiji
from zhiji.integrations.importing import import_history
from zhiji.types import OWNER

_IMPORTED = 100
_SPACE, _SPEAKER = "work", "Ana"
_FORGOTTEN = ["Lisbon", "成都", "Osaka", "杭州", "Denver", "西安"]  # places in everyday.toml, one for each call
_CHANGES = {"turn": operator.gt, "import": operator.gt, "forget": operator.lt}  # in the number of stored messages


@dataclass(frozen=True)
class Given:
    """Input that no earlier call has had."""

    text: str
    subject: str
    file: Path

    @property
    def reminder(self) -> str:
        return f"Remind me tomorrow at 9 to book the train to {self.subject}"


Features = dict[str, Callable[[Given], object]]


def _library_features(user: User, at_work: User) -> Features:
    return {
        "turn": lambda it: user.turn(it.text),
        "remind": lambda it: user.turn(it.reminder),
        "space": lambda it: at_work.turn(it.text),
        "group": lambda it: user.turn(it.text, speaker=_SPEAKER),
        "plans": lambda it: user.plans.all(),
        "replied": lambda it: user.replied(it.text),
        "recall": lambda it: user.recall(it.text),
        "facts": lambda it: user.facts(),
        "people": lambda it: user.people.all(),
        "conversations": lambda it: user.history.conversations(),
        "nudge": lambda it: user.nudge(),
        "ask": lambda it: user.checkins.ask(),
        "export": lambda it: user.export(),
        "import": lambda it: import_history(user, it.file),
        "forget": lambda it: user.forget(it.subject),
    }


@contextmanager
def library(store: Path) -> Iterator[Features]:
    with Zhiji(store) as z:
        yield _library_features(z.user(OWNER), z.user(OWNER, space=_SPACE))


@contextmanager
def command_line(store: Path) -> Iterator[Features]:
    yield {
        "turn": lambda it: run_command(store, "turn", it.text),
        "remind": lambda it: run_command(store, "turn", it.reminder),
        "plans": lambda it: run_command(store, "plans", "list"),
        "replied": lambda it: run_command(store, "replied", it.text),
        "recall": lambda it: run_command(store, "recall", it.text),
        "facts": lambda it: run_command(store, "facts"),
        "people": lambda it: run_command(store, "people"),
        "nudge": lambda it: run_command(store, "nudge"),
        "ask": lambda it: run_command(store, "nudge", "--now"),
        "export": lambda it: run_command(store, "export"),
        "import": lambda it: run_command(store, "import", it.file),
        "forget": lambda it: run_command(store, "forget", it.subject, "--yes"),
    }


@contextmanager
def http(store: Path) -> Iterator[Features]:
    with ServeCommand(store.parent, "--store", store) as server:
        client = server.http()

        def send(method: str, path: str, **body: Any) -> None:
            client.request(method, f"/api/{path}", **body).raise_for_status()

        yield {
            "turn": lambda it: send("POST", "turns", json={"text": it.text}),
            "remind": lambda it: send("POST", "turns", json={"text": it.reminder}),
            "space": lambda it: send("POST", "turns", json={"text": it.text}, headers={"X-Zhiji-Space": _SPACE}),
            "group": lambda it: send("POST", "turns", json={"text": it.text, "speaker": _SPEAKER}),
            "plans": lambda it: send("GET", "plans"),
            "replied": lambda it: send("POST", "replies", json={"text": it.text}),
            "recall": lambda it: send("POST", "recall", json={"query": it.text}),
            "facts": lambda it: send("GET", "memory/facts"),
            "people": lambda it: send("GET", "people"),
            "conversations": lambda it: send("GET", "conversations"),
            "nudge": lambda it: send("POST", "checkins/poll"),
            "ask": lambda it: send("POST", "checkins/ask"),
            "export": lambda it: send("GET", "export"),
            "import": lambda it: send("POST", "import", content=it.file.read_bytes()),
            "forget": lambda it: send("POST", "forget", json={"about": it.subject}),
        }


@contextmanager
def mcp(store: Path) -> Iterator[Features]:
    arguments = ["-m", "zhiji", "mcp", "--store", str(store)]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server)) as client:

        def call(tool: str, **given: str) -> None:
            if (result := portal.call(client.call_tool, tool, given)).is_error:
                raise RuntimeError(result.content[0].text)

        yield {
            "turn": lambda it: call("turn", message=it.text),
            "remind": lambda it: call("turn", message=it.reminder),
            "plans": lambda it: call("plans"),
            "recall": lambda it: call("recall", query=it.text),
            "facts": lambda it: call("profile"),
            "people": lambda it: call("people"),
            "nudge": lambda it: call("check_in"),
            "forget": lambda it: call("forget", about=it.subject),
        }


INTERFACES = {"library": library, "CLI": command_line, "HTTP": http, "MCP": mcp}


def _inputs(folder: Path, feature: str, count: int) -> Iterator[Given]:
    for text, subject in zip(new_texts(count, feature), _FORGOTTEN, strict=False):
        lines = [{"role": message.role, "content": message.text} for message in history(_IMPORTED, subject)]
        (file := folder / "chat.json").write_text(json.dumps({"id": subject, "messages": lines}), encoding="utf-8")
        yield Given(text, subject, file)


def time_features(interface: str, store: Path, wanted: list[str] | None, calls: int) -> dict[str, float]:
    with copy_of(store) as copy:
        with Zhiji(copy) as z:
            z.user(OWNER).checkins.enable("UTC")
        with INTERFACES[interface](copy) as features:
            return {
                name: _time_feature(copy, name, call, calls)
                for name, call in features.items()
                if wanted is None or name in wanted
            }


def _time_feature(store: Path, name: str, call: Callable[[Given], object], calls: int) -> float:
    before = _stored(store)
    times = [milliseconds(call, given) for given in _inputs(store.parent, name, calls + 1)]
    require(name not in _CHANGES or _CHANGES[name](_stored(store), before), f"{name} changed the store")
    return median(times[1:])


def _stored(store: Path) -> int:
    with Zhiji(store) as z:
        return len(z.user(OWNER).history.messages())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=INTERFACES, default=list(INTERFACES))
    parser.add_argument("--features", nargs="+", choices=_library_features(None, None), metavar="FEATURE")
    parser.add_argument("--sizes", nargs="+", type=int, default=[SMALL, LARGE], help="stored messages")
    parser.add_argument("--calls", type=int, choices=range(1, len(_FORGOTTEN)), default=3)
    parser.add_argument("--cache", type=Path, default=default_cache(), help="for the filled stores")
    arguments = parser.parse_args()
    isolate(cache := arguments.cache.resolve())
    stores = [filled_store(cache, size) for size in arguments.sizes]
    rows = []
    for interface in arguments.only:
        print(f"Timing {interface}", file=sys.stderr)
        by_size = [time_features(interface, store, arguments.features, arguments.calls) for store in stores]
        rows += [(name, interface, [round(times[name], 1) for times in by_size]) for name in by_size[0]]
    rows.sort(key=lambda row: max(row[2]), reverse=True)
    headings = ["Feature", "Interface", *(f"{size:,} messages, ms" for size in arguments.sizes)]
    print(markdown(headings, [(name, interface, *times) for name, interface, times in rows]))


if __name__ == "__main__":
    main()
