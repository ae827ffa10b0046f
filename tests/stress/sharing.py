"""A server, the command line and an MCP server, each in its own process, write to one person at once."""

import asyncio
import json
import os
import sys
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

import httpx
from mcp import Client, StdioServerParameters

from tests.serving import ServeCommand
from tests.stress.ground import Ground
from zhiji import Zhiji
from zhiji.types import OWNER

_QUESTION = "What am I allergic to?"
_ALLERGENS = ("peanuts", "shellfish", "sesame")
_PAUSE_SECONDS = 0.1


@dataclass(frozen=True)
class _Way:
    """Each call returns its whole answer as text, and raises if it fails."""

    name: str
    turn: Callable[[str], Awaitable[str]]
    forget: Callable[[str], Awaitable[str]]


def run(ground: Ground, *, commands: int = 20, deletions: int = 3) -> None:
    store = ground.new_store()
    with ServeCommand(ground.folder, "--store", store) as server:
        asyncio.run(_share(ground, store, server.http(), commands, deletions))
        ground.check_none(server.complaints, "no error was logged")


async def _share(ground: Ground, store: str, http: httpx.Client, commands: int, deletions: int) -> None:
    arguments = ["-m", "zhiji", "mcp", "--store", store]
    async with Client(StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))) as mcp:
        ways = [_command_line(store), _server(http), _mcp(mcp)]
        await _write_at_once(ground, store, ways, commands)
        for deleter, allergen in zip(ways[:deletions], _ALLERGENS, strict=False):
            others = [way for way in ways if way is not deleter]
            await others[0].turn(f"I'm allergic to {allergen}")
            before = [await way.turn(_QUESTION) for way in others]
            await deleter.forget(allergen)
            after = [await way.turn(_QUESTION) for way in others]
            is_gone = all(allergen in answer for answer in before) and not any(allergen in answer for answer in after)
            ground.check(is_gone, f"what the others knew and the {deleter.name} forgot is gone from their next answer")


async def _write_at_once(ground: Ground, store: str, ways: list[_Way], commands: int) -> None:
    """The others keep writing for as long as the first, which is the slowest, takes."""
    written: dict[str, str] = {}

    async def write(way: _Way, goes_on: Callable[[int], bool]) -> None:
        number = 0
        while goes_on(number):
            await way.turn(text := f"Note {number} from the {way.name}")
            written[text], number = way.name, number + 1
            await asyncio.sleep(_PAUSE_SECONDS)

    first = asyncio.create_task(write(ways[0], lambda number: number < commands))
    others = [write(way, lambda number: not first.done()) for way in ways[1:]]
    errors = [repr(error) for error in await asyncio.gather(first, *others, return_exceptions=True) if error]
    ground.check_none(errors, f"no write failed or found the database locked: {dict(Counter(written.values()))}")
    with Zhiji(store) as z:
        stored = sorted(message.text for message in z.user(OWNER).history.messages())
    ground.check(stored == sorted(written), f"each of the {len(written)} writes is stored, once")


def _command_line(store: str) -> _Way:
    async def command(*arguments: str) -> str:
        words, pipe = ["-m", "zhiji", *arguments, "--store", store], asyncio.subprocess.PIPE
        process = await asyncio.create_subprocess_exec(sys.executable, *words, stdout=pipe, stderr=pipe)
        output, complaint = await process.communicate()
        if process.returncode:
            raise RuntimeError(complaint.decode())
        return output.decode()

    return _Way("command line", lambda text: command("turn", text), lambda about: command("forget", about, "--yes"))


def _server(http: httpx.Client) -> _Way:
    async def post(path: str, **body: Any) -> str:
        return (await asyncio.to_thread(http.post, f"/api/{path}", json=body)).raise_for_status().text

    return _Way("server", lambda text: post("turns", text=text), lambda about: post("forget", about=about))


def _mcp(client: Client) -> _Way:
    async def call(tool: str, **arguments: Any) -> str:
        if (result := await client.call_tool(tool, arguments)).is_error:
            raise RuntimeError(result.content)
        return json.dumps(result.structured_content)

    return _Way("MCP server", lambda text: call("turn", message=text), lambda about: call("forget", about=about))
