"""Many people stream chats through `zhiji serve` at once, to a mock model that looks for leaks in every brief.

People take turns in a ring, so once the cache is full each of them is loaded from the database: the worst case.
"""

import asyncio
import json
import os
import re
import socket
import statistics
import time
from collections import Counter
from itertools import count
from unittest.mock import patch

import aiohttp
import psutil
import uvloop
from aiohttp import web

from benchmarks.comparison.people import history, new_texts
from tests.serving import ServeCommand
from tests.stress.ground import MIB, Ground
from zhiji import Zhiji

_TAG = re.compile(r"zq[a-j]+x", re.IGNORECASE)
_LETTERS = str.maketrans("0123456789", "abcdefghij")
_SAMPLES = 10
_MOST_GROWTH = 0.05
_PEOPLE_READ_BACK = 200
_CHUNK_CHARACTERS = 8


def run(
    ground: Ground,
    *,
    people: int = 10_000,
    streams: int = 64,
    seconds: float = 300,
    most_turns: int = 200_000,
    workers: int = 1,
    cache_mb: int = 32,
) -> None:
    store, listener = ground.new_store(), socket.create_server(("127.0.0.1", 0))
    port = listener.getsockname()[1]
    with Zhiji(store) as z:
        key = z.keys.create(None)[0]
    options = ["--store", store, "--upstream", f"http://127.0.0.1:{port}/v1", "--model", "mock", "--workers", workers]
    with patch.dict(os.environ, ZHIJI_CACHE_MB=str(cache_mb)), ServeCommand(ground.folder, *options) as server:
        model, crowd = _Model(), _Crowd(server, key, people, most_turns)
        uvloop.run(_together(model, listener, crowd, streams, seconds))
        complaints = server.complaints
    _report(ground, crowd)
    ground.check_none(crowd.errors + complaints, f"{len(crowd.waits):,} turns, with no error in a response or the log")
    ground.check_none(model.leaks, "no brief held another person's text")
    if len(crowd.waits) > people + streams:
        ground.check(model.remembered, f"the same search found the person's own text in {model.remembered:,} briefs")
    half, last = crowd.memory[len(crowd.memory) // 2], crowd.memory[-1]
    ground.check(last <= half * (1 + _MOST_GROWTH), f"memory changed by {last / half - 1:+.1%} in the second half")
    with Zhiji(store) as z:
        sample = list(crowd.turns.items())[:: len(crowd.turns) // _PEOPLE_READ_BACK + 1]
        short = [tag for tag, turns in sample if len(z.user(tag).history.messages()) != 2 * turns]
    ground.check_none(short, f"every message and reply is stored, for a sample of {len(sample)} people")


class _Model:
    """Each person's id is a tag that is in all that they say and are told."""

    def __init__(self) -> None:
        self.leaks: list[str] = []
        self.remembered = 0
        self._replies = [message.text for message in history(2000) if message.role == "assistant"]
        self._numbers = count()

    async def answer(self, request: web.Request) -> web.StreamResponse:
        body = json.loads(await request.read())
        if "user" not in body:  # One of Zhiji's own hidden calls.
            if len(tags := {tag.lower() for tag in _TAG.findall(str(body))}) > 1:
                self.leaks.append(f"{tags} in one hidden call")
            return web.json_response({"choices": [{"message": {"content": '{"facts": []}'}}]})
        tag, found = body["user"], [tag.lower() for tag in _TAG.findall(body["messages"][-1]["content"])]
        self.leaks += [f"{other} in the brief of {tag}" for other in found if other != tag]
        self.remembered += found.count(tag) > 1
        text = f"{tag.title()}, {self._replies[next(self._numbers) % len(self._replies)]}"
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        for start in range(0, len(text), _CHUNK_CHARACTERS):
            event = {"choices": [{"index": 0, "delta": {"content": text[start : start + _CHUNK_CHARACTERS]}}]}
            await response.write(f"data: {json.dumps(event)}\n\n".encode())
        await response.write_eof(b"data: [DONE]\n\n")
        return response


class _Crowd:
    def __init__(self, server: ServeCommand, key: str, people: int, most_turns: int) -> None:
        self._url, self._key, self._people = f"{server.url}/v1/chat/completions", key, people
        self._numbers, self._texts = iter(range(most_turns)), new_texts(2003)
        self._processes = [parent := psutil.Process(server.process.pid), *parent.children(recursive=True)]
        self.turns: Counter[str] = Counter()
        self.waits: list[float] = []
        self.errors: list[str] = []
        self.memory: list[int] = []
        self.seconds = self.cpu_seconds = 0.0

    async def chat(self, streams: int, seconds: float) -> None:
        began, cpu = time.monotonic(), self._cpu()
        connector, headers = aiohttp.TCPConnector(limit=0), {"Authorization": f"Bearer {self._key}"}
        async with aiohttp.ClientSession(connector=connector, headers=headers) as session:
            talkers = [asyncio.create_task(self._talk(session, began + seconds)) for _ in range(streams)]
            while not all(talker.done() for talker in talkers):
                await asyncio.wait(talkers, timeout=seconds / _SAMPLES)
                self.memory.append(sum(process.memory_info().rss for process in self._processes))
            await asyncio.gather(*talkers)
        self.seconds, self.cpu_seconds = time.monotonic() - began, self._cpu() - cpu

    def _cpu(self) -> float:
        return sum(sum(process.cpu_times()[:2]) for process in self._processes)

    async def _talk(self, session: aiohttp.ClientSession, until: float) -> None:
        while time.monotonic() < until and (number := next(self._numbers, None)) is not None:
            visit, person = divmod(number, self._people)
            tag = f"zq{str(person).translate(_LETTERS)}x"
            opening = f"{tag.title()} here." if visit else f"My name is {tag.title()}."
            messages = [{"role": "user", "content": f"{opening} {self._texts[number % len(self._texts)]}"}]
            began = time.monotonic()
            try:
                async with session.post(self._url, json={"messages": messages, "user": tag, "stream": True}) as reply:
                    memory, content = reply.headers.get("x-zhiji-memory"), await reply.read()
                if memory != "on" or not content.endswith(b"[DONE]\n\n"):
                    self.errors.append(f"{reply.status}, memory {memory}: {content[-200:]!r}")
            except (aiohttp.ClientError, TimeoutError) as error:
                self.errors.append(repr(error))
            self.waits.append(time.monotonic() - began)
            self.turns[tag] += 1


async def _together(model: _Model, listener: socket.socket, crowd: _Crowd, streams: int, seconds: float) -> None:
    runner = web.ServerRunner(web.Server(model.answer, access_log=None))
    await runner.setup()
    try:
        await web.SockSite(runner, listener).start()
        await crowd.chat(streams, seconds)
    finally:
        await runner.cleanup()


def _report(ground: Ground, crowd: _Crowd) -> None:
    turns, percentiles = len(crowd.waits), statistics.quantiles(crowd.waits, n=100, method="inclusive")
    ground.note(f"{len(crowd.turns):,} people in {crowd.seconds:.0f} s, on {os.cpu_count()} cores shared with the mock")
    ground.note(f"{turns / crowd.seconds:.1f} turns a second, each with its reply")
    ground.note(f"to the end of the reply: p50 {percentiles[49] * 1000:.0f} ms, p99 {percentiles[98] * 1000:.0f} ms")
    ground.note(f"{crowd.cpu_seconds / turns * 1000:.1f} ms of the server's CPU a turn, without PostgreSQL's")
    ground.note(f"the server's memory over time, MiB: {' '.join(str(size // MIB) for size in crowd.memory)}")
