"""Sends a server huge, deep and malformed input, to be served in linear time or refused quickly, in bounded memory.

Time is CPU time, so other work on the machine hardly moves it.
"""

import io
import json
import time
import zipfile
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

import httpx
import psutil

from benchmarks.comparison.people import new_texts
from tests.scripted import ScriptedModel
from tests.serving import ServeCommand, ask, said, user
from tests.stress.ground import MIB, Ground
from zhiji import Zhiji
from zhiji.server.limits import MAX_MESSAGES

# Four times the input takes four times as long if the work is linear, and sixteen if it is quadratic.
_MOST_RATIO = 8
_NOISE_SECONDS = 0.5
_QUICK_SECONDS = 3
_MOST_GROWTH = 600 * MIB
_DEEP = b"[" * 200_000 + b"]" * 200_000
_JSON = {"Content-Type": "application/json"}
_FILLINGS = {
    "prose": " ".join(new_texts(500)),
    "one word": "a",
    "digits": "1 ",
    "Chinese without punctuation": "我的妈妈喜欢明天",
    "short statements": "I like tea. ",
    "open quotes and brackets": '"(「<`',
    "blank lines": " \n",
}


def run(ground: Ground, *, characters: int = 1_000_000, messages: int = 10_000, inflated_mb: int = 1100) -> None:
    store = ground.new_store()
    with Zhiji(store) as z:
        key = z.keys.create(None)[0]
    with (
        closing(ScriptedModel()) as model,
        ServeCommand(ground.folder, "--store", store, "--upstream", model.url, "--model", "scripted") as server,
    ):
        meter, client = _Meter(ground, server), server.http(key, {"X-Zhiji-User": "mei"})
        resting = meter.process.memory_info().rss
        _odd_characters(ground, client)
        _refusals(meter, client, inflated_mb)
        sizes = (messages // 4, messages)
        seconds = [meter.served(f"{size:,} messages in a request", partial(_long_chat, client, size)) for size in sizes]
        _check_linear(ground, f"{messages:,} messages in a request", *seconds)
        longest = user(_filled(_FILLINGS["prose"], characters))
        meter.served(f"a message of {characters:,} characters", partial(ask, client, longest))
        client.post("/api/reindex").raise_for_status()  # Its encoding counts towards the peak too.
        ground.check(" ERROR " not in server.log, "no error was logged")
        growth = _peak_bytes(meter.process) - resting
        ground.check(growth < _MOST_GROWTH, f"memory peaked {growth // MIB} MiB above the {resting // MIB} at rest")
    _long_messages(ground, characters)


class _Meter:
    def __init__(self, ground: Ground, server: ServeCommand) -> None:
        self._ground, self.process = ground, psutil.Process(server.process.pid)

    def served(self, what: str, send: Callable[[], httpx.Response]) -> float:
        response, seconds = self._timed(send)
        self._ground.check(response.is_success and response.headers["x-zhiji-memory"] == "on", f"{what}: served")
        return seconds

    def refused(self, what: str, send: Callable[[], httpx.Response]) -> None:
        response, seconds = self._timed(send)
        claim = f"{what}: {response.status_code} in {seconds:.2f} s, {response.text:.170}"
        self._ground.check(response.is_client_error and seconds < _QUICK_SECONDS, claim)

    def _timed(self, send: Callable[[], httpx.Response]) -> tuple[httpx.Response, float]:
        before = sum(self.process.cpu_times()[:2])
        return send(), sum(self.process.cpu_times()[:2]) - before


def _long_messages(ground: Ground, characters: int) -> None:
    """In this process, where a thread's own clock leaves out the encoding that goes on in the background."""
    with Zhiji(ground.new_store(), threads=1) as z:
        z._parts.indexer.background.close()
        for name, filling in _FILLINGS.items():
            seconds = []
            for size in (100, characters // 4, characters):  # The first only compiles patterns.
                person, began = z.user(f"{name} {size}"), time.thread_time()
                person.replied(_filled(filling, size), to=person.turn(_filled(filling, size)))
                seconds.append(time.thread_time() - began)
            ground.check(len(person.history.messages()) == 2, f"the longest message and reply of {name} are stored")
            _check_linear(ground, f"a message and a reply of {characters:,} characters of {name}", *seconds[1:])


def _filled(filling: str, size: int) -> str:
    return f"Read this {(filling * (size // len(filling) + 1))[:size]} please"


def _check_linear(ground: Ground, what: str, quarter: float, whole: float) -> None:
    ground.check(whole <= quarter * _MOST_RATIO + _NOISE_SECONDS, f"{what}: {whole:.2f} s, a quarter {quarter:.2f} s")


def _long_chat(client: httpx.Client, size: int) -> httpx.Response:
    return ask(client, *[(said if number % 2 else user)(f"Line {number}") for number in range(size)], user("And now?"))


def _odd_characters(ground: Ground, client: httpx.Client) -> None:
    for name, odd in {"a lone surrogate": "\ud83d", "a NUL": "\0"}.items():
        text = f"I live in Oslo. {odd}"
        responses = [ask(client, user(text))] + [
            client.post(f"/api/{path}", content=json.dumps(body), headers=_JSON)
            for path, body in {
                "turns": {"text": text},
                "replies": {"text": text},
                "recall": {"query": text},
                "tool-calls": {"name": "web_search", "arguments": {text: text}},
                "import": [user(text)],
                "forget": {"about": f"Lima {odd}", "preview": True},
            }.items()
        ]
        failed = [f"{response.url.path}: {response.text:.100}" for response in responses if response.is_error]
        is_learnt = "Oslo" in client.get("/api/memory/facts").text
        ground.check_none(failed + ([] if is_learnt else ["nothing was learnt"]), f"{name} is served on every route")
        client.post("/api/erase").raise_for_status()


def _refusals(meter: _Meter, client: httpx.Client, inflated_mb: int) -> None:
    def post(path: str, content: bytes) -> Callable[[], httpx.Response]:
        return partial(client.post, path, content=content, headers=_JSON)

    meter.refused("deep JSON in a chat", post("/v1/chat/completions", b'{"messages": [{"content": %b}]}' % _DEEP))
    wide = b'{"messages": [{"content": [%b[]]}]}' % (b"[]," * 20_000_000)
    meter.refused("60 MB of empty lists in a chat", post("/v1/chat/completions", wide))
    meter.refused("deep JSON in a tool call", post("/api/tool-calls", b'{"name": "a", "arguments": %b}' % _DEEP))
    meter.refused("deep JSON in an import", post("/api/import", _DEEP))
    meter.refused("too many messages", partial(_long_chat, client, MAX_MESSAGES))
    meter.refused("too long a message", post("/api/turns", b'{"text": "%b"}' % (b"a" * 2 * MIB)))
    meter.refused(f"a ZIP that inflates to {inflated_mb:,} MiB", post("/api/import", _inflating_zip(inflated_mb)))


def _inflating_zip(mebibytes: int) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive, archive.open("conversations.json", "w") as file:
        file.write(b'["')
        for _ in range(mebibytes):
            file.write(b"a" * MIB)
    return buffer.getvalue()


def _peak_bytes(process: psutil.Process) -> int:
    """As Linux records it: sampling would miss a short spike."""
    status = Path(f"/proc/{process.pid}/status").read_text(encoding="utf-8")
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024
