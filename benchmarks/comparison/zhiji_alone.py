"""The rows of the speed table that have no peer. Each takes a filled store and gives one figure."""

import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from statistics import median, quantiles

import httpx

from benchmarks.comparison.people import copy_of, history, new_texts
from benchmarks.comparison.timing import median_milliseconds, milliseconds, require
from tests.scripted import ScriptedModel
from tests.serving import ServeCommand
from zhiji import User, Zhiji
from zhiji.types import OWNER

_TIMED = 100
_TIMED_FOR_A_PERCENTILE = 400
_SLOW_SECONDS = 2
_WARM_UP = 40
_REPEATS = 5
_HISTORY_IN_REQUEST = 200
# Nobody writes again before the last reply has been stored.
_PAUSE_SECONDS = 0.05


def _warm_up(user: User) -> None:
    for text in new_texts(_WARM_UP, "warm-up"):
        user.turn(text)


def _require_stored(store: Path, texts: list[str]) -> None:
    with Zhiji(store) as z:
        stored = [message.text for message in z.user(OWNER).history.messages()]
    require(stored[-len(texts) :] == texts, "the measured turns are stored")


def turn_milliseconds(store: str) -> float:
    with copy_of(store) as copy, Zhiji(copy) as z:
        _warm_up(user := z.user(OWNER))
        figure = median_milliseconds(user.turn, texts := new_texts(_TIMED))
        _require_stored(copy, texts)
    return figure


def first_turn_seconds(store: str) -> float:
    """The process is warm, but the person has yet to be read, decrypted and indexed."""
    times = []
    for text in new_texts(_REPEATS):
        with copy_of(store) as copy, Zhiji(copy) as z:
            _warm_up(z.user("someone else"))
            times.append(milliseconds(z.user(OWNER).turn, text))
            _require_stored(copy, [text])
    return median(times) / 1000


def run_command(store: Path, *arguments: object) -> None:
    command = [sys.executable, "-m", "zhiji", *map(str, arguments), "--store", store]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def one_shot_seconds(store: str) -> float:
    texts = new_texts(_TIMED)[:: _TIMED // 10]  # in both languages
    with copy_of(store) as copy:
        figure = median_milliseconds(lambda text: run_command(copy, "turn", text), texts) / 1000
        _require_stored(copy, texts)
    return figure


def server_megabytes(store: str) -> float:
    with copy_of(store) as copy, ServeCommand(copy.parent, "--store", copy) as server:
        client = server.http()
        for text in new_texts(_TIMED):
            client.post("/api/turns", json={"text": text}).raise_for_status()
        kibibytes = subprocess.check_output(["ps", "-o", "rss=", "-p", str(server.process.pid)])
        _require_stored(copy, new_texts(_TIMED))
    return int(kibibytes) * 1024 / 10**6


def proxy_milliseconds(store: str) -> float:
    """The first token through the proxy, less that straight from the model, less the same turn in the library."""
    chat = [{"role": message.role, "content": message.text} for message in history(_HISTORY_IN_REQUEST, "resent")]
    added = []
    with (
        closing(ScriptedModel()) as model,
        copy_of(store) as served,
        ServeCommand(served.parent, "--store", served, "--upstream", model.url) as server,
        copy_of(store) as copy,
        Zhiji(copy) as z,
    ):
        client, user = server.http(), z.user(OWNER)
        for text in new_texts(_WARM_UP + _TIMED):
            chat = [*chat[-_HISTORY_IN_REQUEST:], {"role": "user", "content": text}]
            through, direct = (_first_token(client, url, chat) for url in (f"{server.url}/v1", model.url))
            added.append(through - direct - milliseconds(user.turn, text))
            user.replied(model.reply)
            chat.append({"role": "assistant", "content": model.reply})
            time.sleep(_PAUSE_SECONDS)
    return median(added[_WARM_UP:])


def slowest_first_token_milliseconds(store: str) -> float:
    """All that the proxy adds, at the 99th percentile. The model is slow to answer any call of Zhiji's own."""
    chat = [{"role": message.role, "content": message.text} for message in history(_HISTORY_IN_REQUEST, "resent")]
    added = []
    with (
        closing(ScriptedModel()) as model,
        copy_of(store) as served,
        ServeCommand(served.parent, "--store", served, "--upstream", model.url, "--model", "scripted") as server,
    ):
        model.reply, client = _slow_unless_streamed, server.http()
        for text in new_texts(_WARM_UP + _TIMED_FOR_A_PERCENTILE):
            chat = [*chat[-_HISTORY_IN_REQUEST:], {"role": "user", "content": text}]
            through, direct = (_first_token(client, url, chat) for url in (f"{server.url}/v1", model.url))
            added.append(through - direct)
            chat.append({"role": "assistant", "content": "OK"})
    return quantiles(added[_WARM_UP:], n=100)[98]


def _slow_unless_streamed(body: dict[str, object]) -> str:
    time.sleep(0 if body.get("stream") else _SLOW_SECONDS)
    return "OK"


def _first_token(client: httpx.Client, url: str, chat: list[dict[str, str]]) -> float:
    began = time.perf_counter()
    with client.stream("POST", f"{url}/chat/completions", json={"messages": chat, "stream": True}) as response:
        arrivals = [time.perf_counter() for line in response.raise_for_status().iter_lines() if '"content"' in line]
    require(response.headers.get("x-zhiji-memory", "on") == "on", "the proxy took a turn")
    time.sleep(_PAUSE_SECONDS)
    return (arrivals[0] - began) * 1000
