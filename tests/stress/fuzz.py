"""Feeds Zhiji's own parsers and patterns seeded, mutated input, and looks for crashes and runaway time.

Texts are made of the words in the packaged patterns, so that they get past the keyword gates. A refusal with one of
Zhiji's own errors is a right answer, unless every case gets one.
"""

import io
import json
import random
import re
import signal
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import zhiji
from benchmarks.comparison.people import new_texts
from tests.exports import chatgpt, claude, zipped
from tests.stress.ground import Ground
from zhiji import Zhiji
from zhiji.errors import InvalidInputError, NotLearningError
from zhiji.integrations.importing import import_history
from zhiji.server.proxy.clients import recognise
from zhiji.server.proxy.replies import read_reply
from zhiji.server.proxy.request import claimed_user, last_user_index, name_request, parse_body
from zhiji.text.dates import find_dates, read_birthday
from zhiji.text.inputs import clean_text
from zhiji.text.spelling import fold
from zhiji.transfer.times import read_time

# Of CPU time for one case. The first to need a pattern also pays for compiling it.
_MOST_SECONDS = 5
_RUN = 3000
_SUBJECT = 100
_START = datetime(2024, 2, 29, tzinfo=UTC)
_ODD = [*"\0\ud83d\ufeff\u202e\u0301😀İßﬁ²①٣１\n\t.,。，!?\"'“「（()[]{}<>`*#:/-\\%$", "\r\n", "{{", "```", "9" * 30]
_NUMBERS = [
    "0",
    "1",
    "2",
    "12",
    "13",
    "29",
    "30",
    "31",
    "60",
    "99",
    "1900",
    "2024",
    "9999",
    "1.5",
    "-1",
    "零",
    "十",
    "万",
]
_VALUES = [None, True, 0, -1, 1.5, 1e308, 10**30, "", "user", "9999-12-31T23:59:59-23:00", [], {}, [None], [[]], [{}]]


class _RunawayError(BaseException):
    """Not an `Exception`, so that nothing under trial can swallow it."""


def run(ground: Ground, *, cases: int = 1000, seed: int = 0, only: str = "") -> None:
    with Zhiji(ground.new_store(), threads=1) as z:
        targets = _Targets(z, random.Random(seed))
        every = (targets.turns, targets.dates, targets.imports, targets.requests, targets.replies)
        for target in [getattr(targets, name) for name in only.split(",")] if only else every:
            faults: set[str] = set()
            accepted: list[object] = []
            for number in range(cases):
                given, attempt = target(f"{target.__name__} {number // 10}")
                if (fault := _fault_in(attempt, accepted)) and fault not in faults:
                    faults.add(fault)
                    ground.note(f"{fault}, case {number}: {given!r:.400}")
            ground.check(not faults, f"{target.__name__}: {cases:,} cases, no crash and none over {_MOST_SECONDS} s")
            ground.check(accepted, f"{target.__name__}: {len(accepted):,} cases ran to their end without a refusal")


def _fault_in(attempt: Callable[[], object], accepted: list[object]) -> str | None:
    try:
        with _time_limit(), suppress(InvalidInputError, NotLearningError):
            accepted.append(attempt())
    except (Exception, _RunawayError) as error:  # noqa: BLE001 (any other failure is what is being looked for)
        frame = [frame for frame in traceback.extract_tb(error.__traceback__) if "zhiji" in frame.filename][-1]
        return f"{type(error).__name__} at {frame.filename}:{frame.lineno}"
    return None


@contextmanager
def _time_limit() -> Iterator[None]:
    def stop(*signalled: object) -> None:
        raise _RunawayError

    before = signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, _MOST_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


Case = tuple[object, Callable[[], object]]


class _Targets:
    """Each method makes one case: what is given, and the call that takes it."""

    def __init__(self, z: Zhiji, chance: random.Random) -> None:
        self._z, self._chance, self._sentences = z, chance, new_texts(300)
        data = sorted(Path(zhiji.__file__).parent.rglob("*.toml"))
        self._lines = [words for path in data for words in _words_by_line(path)]
        self._date_lines = [words for path in data if "dates" in path.parts[-3:] for words in _words_by_line(path)]
        chat = [{"role": "user", "content": "我住在杭州", "created_at": "2025-03-01T09:00:00+08:00", "name": "Mei"}]
        memory = {"id": "1", "memory": "Likes tea", "created_at": "2025-03-01T09:00:00Z", "user_id": "mei"}
        (mei := z.user("exported")).turn("My daughter Ana is allergic to sesame. I fly to Lima tomorrow.", at=_START)
        mei.replied("Safe travels!", at=_START)
        exports = [[chatgpt("a", "I live in Oslo", "Nice")], [claude("b", "I keep bees", "Oh")], chat, [memory]]
        self._exports = [*exports, {"messages": chat}, json.loads(json.dumps(mei.export(), sort_keys=True))]

    def turns(self, user_id: str) -> Case:
        text, reply, at = self._text(self._lines), self._text(self._lines), self._time()

        def attempt() -> None:
            user = self._z.user(user_id)
            user.turn(text, at=at)
            user.replied(reply, at=at)
            user.tool_called("web_search", {"q": text}, at=at)
            user.forget(text[:_SUBJECT], preview=True)

        return (text, reply, at), attempt

    def dates(self, user_id: str) -> Case:
        text, today, resources = self._text(self._date_lines), self._time().date(), self._z.resources
        folded, prefer = fold(clean_text(text)), self._chance.choice(["past", "future", "nearest"])

        def attempt() -> None:
            find_dates(resources, folded, today, prefer=prefer)
            read_birthday(resources, folded, today)
            with suppress(InvalidInputError):  # Hardly any of these texts is a timestamp.
                read_time(text)

        return (text, today), attempt

    def imports(self, user_id: str) -> Case:
        raw = json.dumps(self._mutated(self._chance.choice(self._exports))).encode()
        raw = self._damaged(zipped({"conversations.json": raw}) if self._chance.random() < 0.3 else raw)

        def attempt() -> None:
            import_history(user := self._z.user(user_id), io.BytesIO(raw))
            user.turn("Where do I live?")  # What was let in must not break the person afterwards.

        return raw, attempt

    def requests(self, user_id: str) -> Case:
        parts = [{"type": "text", "text": self._text(self._lines)}, {"type": "image_url", "image_url": {"url": "x"}}]
        messages = [{"role": role, "content": self._text(self._lines)} for role in ("system", "user", "assistant")]
        body = {"user": {"id": "mei"}, "messages": [*messages, {"role": "user", "content": parts}]}
        raw = self._damaged(json.dumps(self._mutated(body)).encode())

        def attempt() -> None:
            claimed_user(parsed := parse_body(raw))
            if (last := last_user_index(parsed["messages"])) is not None:
                speech = recognise(self._z.resources, parsed["messages"], last, as_themselves=False)
                name_request(parsed["messages"], last, speech.words, None)

        return raw, attempt

    def replies(self, user_id: str) -> Case:
        call = {"index": 0, "function": {"name": "search", "arguments": "{}"}}
        delta = {"content": f"<think>{self._text(self._lines)}", "tool_calls": [call]}
        event = self._mutated({"choices": [{"index": 0, "delta": delta, "finish_reason": "stop"}]})
        raw = self._damaged(f"data: {json.dumps(event)}\n\ndata: [DONE]\n\n".encode())
        return raw, lambda: read_reply(raw, is_stream=True)

    def _time(self) -> datetime:
        return _START + timedelta(days=self._chance.choice([0, 306, 307, self._chance.uniform(-40_000, 300_000)]))

    def _text(self, lines: list[list[str]]) -> str:
        """Words of a few neighbouring lines among numbers and odd characters, sometimes with one long run."""
        chance, start = self._chance, self._chance.randrange(len(lines))
        words = [word for found in lines[start : start + chance.choice([1, 3, 20])] for word in found]
        pools = chance.choices([words, _NUMBERS, _ODD, self._sentences], [12, 4, 2, 1], k=chance.randint(1, 10))
        pieces, gap = [chance.choice(pool) for pool in pools], chance.choice(["", " "])
        if chance.random() < 0.1:
            piece = pieces[place := chance.randrange(len(pieces))] + chance.choice(["", gap])
            pieces[place] = piece * (_RUN // len(piece))
        return gap.join(pieces)

    def _mutated(self, value: Any) -> Any:
        """One part, at any depth, is replaced or dropped."""
        chance = self._chance
        if not value or not isinstance(value, dict | list) or chance.random() < 0.1:
            return chance.choice([*_VALUES, self._text(self._lines), self._text(self._date_lines)])
        changed = value.copy()
        key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if chance.random() < 0.1:
            del changed[key]
        else:
            changed[key] = self._mutated(value[key])
        return changed

    def _damaged(self, raw: bytes) -> bytes:
        chance, place = self._chance, self._chance.randrange(len(raw))
        flipped = raw[:place] + chance.randbytes(1) + raw[place + 1 :]
        return chance.choices([raw, flipped, raw[:place]], [7, 2, 1])[0]


def _words_by_line(path: Path) -> list[list[str]]:
    lines = [line for line in path.read_text(encoding="utf-8").splitlines() if not line.startswith("#")]
    return [words for line in lines if (words := re.findall(r"[^\W_]+(?:'\w+)?", line))]
