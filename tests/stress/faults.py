"""Breaks the disk, the database and the model under one running server, which must cope and then recover unaided."""

import os
import shutil
import socket
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import count
from pathlib import Path
from typing import Any
from unittest.mock import patch

import httpx
import psutil
import psycopg

from tests.scripted import ScriptedModel
from tests.serving import PATIENCE, ServeCommand, ask, user
from tests.stress.ground import Ground
from tests.stress.volume import Volume
from zhiji import Zhiji
from zhiji.types import OWNER

_MOST_TRIES = 100
_DELTA = {"choices": [{"index": 0, "delta": {"content": "The first half"}}]}


def run(ground: Ground) -> None:
    with ExitStack() as stack:
        parent = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="zhiji-volume-")))
        parent.chmod(0o755)  # PostgreSQL may run as another user.
        volume = stack.enter_context(closing(Volume(parent / "volume")))
        model = stack.enter_context(closing(ScriptedModel()))
        store = stack.enter_context(_store_on(ground, volume))
        with Zhiji(store) as z:
            key = z.keys.create(OWNER)[0]
            z.connect_model(model.url, "scripted")
            z.user(OWNER).turn("I'm allergic to peanuts")
        _set_writable(ground, volume, store, writable=False)
        server = stack.enter_context(ServeCommand(ground.folder, "--store", store))
        chat = _Chat(ground, server.http(key), model)
        if volume.is_mounted or ground.postgres or os.geteuid():
            chat.without_memory("read-only store")
        else:
            ground.note("NOT TRIED: a read-only store, since root ignores file modes and cannot mount here")
        _set_writable(ground, volume, store, writable=True)
        chat.recovers("the store is writable again")
        if volume.is_mounted or not ground.postgres:
            with volume.full(psutil.Process(server.process.pid)):
                chat.without_memory("disk full")
            chat.recovers("there is room again")
        else:
            ground.note("NOT TRIED: a full disk under PostgreSQL, which needs the right to mount a tmpfs")
        if ground.postgres:
            _restart_postgres(ground, chat, server.http("zj-unknown"))
        _break_the_model(ground, chat, model, store)
        chat.lost_nothing()
        ground.check("peanuts" not in server.log and "Traceback" not in server.log, "the log has no text or traceback")


@contextmanager
def _store_on(ground: Ground, volume: Volume) -> Iterator[str]:
    if not ground.postgres:
        yield str(volume.path / "store")
        return
    store = ground.new_store()
    with psycopg.connect(store, autocommit=True) as connection:
        (space := volume.path / "tablespace").mkdir(mode=0o700)
        shutil.chown(space, Path(connection.execute("SHOW data_directory").fetchone()[0]).owner())
        connection.execute(f"CREATE TABLESPACE small LOCATION '{space}'")
        connection.execute(f"ALTER DATABASE {connection.info.dbname} SET default_tablespace = small")
    try:
        yield store
    finally:  # The tablespace's folder is about to go.
        maintenance, _, name = store.rpartition("/")
        with psycopg.connect(f"{maintenance}/postgres", autocommit=True) as connection:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")
            connection.execute("DROP TABLESPACE small")


def _set_writable(ground: Ground, volume: Volume, store: str, *, writable: bool) -> None:
    if not ground.postgres:
        volume.set_writable(writable)
        return
    with psycopg.connect(store, autocommit=True, options="-c default_transaction_read_only=off") as connection:
        setting = f"default_transaction_read_only = {not writable}"
        connection.execute(f"ALTER DATABASE {connection.info.dbname} SET {setting}")


class _Chat:
    def __init__(self, ground: Ground, client: httpx.Client, model: ScriptedModel) -> None:
        self._ground, self._model, self.client = ground, model, client
        self._numbers = count()
        self._acknowledged: list[str] = []

    def say(self, **fields: Any) -> httpx.Response:
        text = f"What shall I cook on day {next(self._numbers)}?"
        response = ask(self.client, user(text), **fields)
        if response.headers.get("x-zhiji-memory") == "on":
            self._acknowledged.append(text)
        return response

    def transcript(self) -> list[str]:
        return [message["text"] for message in self.client.get("/api/export").json()["messages"]]

    def without_memory(self, fault: str) -> None:
        """A database has a little room of its own, so a full disk takes a few turns to tell."""
        check = self._ground.check
        for _ in range(_MOST_TRIES):
            if (response := self.say()).headers.get("x-zhiji-memory") != "on":
                break
        is_answered = response.is_success and response.headers["x-zhiji-memory"] == "failed"
        check(is_answered, f"{fault}: the chat is answered, and marked as without memory")
        refusal = self.client.post("/api/turns", json={"text": "A note. " * 5000})
        check(_code(refusal) == (503, "memory_unavailable"), f"{fault}: a REST write gets {refusal.text:.200}")
        check("peanuts" in self.client.get("/api/memory/facts").text, f"{fault}: facts can still be read")
        check(_code(self.client.get("/health")) == (503, "store_unwritable"), f"{fault}: /health says so")

    def recovers(self, when: str) -> None:
        self._ground.check(self.client.get("/health").is_success, f"{when}: /health is 200")
        is_on = self.say().headers.get("x-zhiji-memory") == "on"
        self._ground.check(is_on and "peanuts" in self._model.last_user_text, f"{when}: the next chat has its brief")

    def lost_nothing(self) -> None:
        lost = sorted(set(self._acknowledged) - set(self.transcript()))
        self._ground.check_none(lost, f"all {len(self._acknowledged)} acknowledged turns are stored")


def _code(response: httpx.Response) -> tuple[int, str | None]:
    return response.status_code, response.json().get("error", {}).get("code")


def _restart_postgres(ground: Ground, chat: _Chat, stranger: httpx.Client) -> None:
    ground.postgres.stop()
    try:
        ground.check(
            _code(chat.say()) == (503, "memory_unavailable"), "PostgreSQL down: keys cannot be checked, so 503"
        )
        refusal = ask(stranger, user("Hello"))
        ground.check(refusal.is_error and "postgresql" not in refusal.text, "a stranger gets no chat and no address")
        ground.check(chat.client.get("/health").status_code == 503, "PostgreSQL down: /health is 503")
    finally:
        ground.postgres.start()
    chat.recovers("PostgreSQL is back")
    ground.postgres.stop()
    ground.postgres.start()
    chat.recovers("PostgreSQL restarted between two requests")


def _break_the_model(ground: Ground, chat: _Chat, model: ScriptedModel, store: str) -> None:
    def limited(handler: Any, body: object) -> None:
        handler.send_json({"error": {"code": "rate_limit"}}, 429)

    def cut(handler: Any, body: object) -> None:
        handler.send_response(200)
        handler.send_header("Content-Length", "100000")
        handler.end_headers()
        handler.send_event(_DELTA)

    with patch.object(model, "handler", limited):
        ground.check(_code(chat.say()) == (429, "rate_limit"), "model rate-limited: its 429 is relayed")
    with patch.object(model, "handler", cut):
        ground.check("chat_model_failed" in chat.say(stream=True).text, "model cut mid-stream: an error event ends it")
        ground.check("The first half" not in chat.transcript(), "model cut mid-stream: the half reply is not stored")
    _slow_model(ground, chat, model)
    with Zhiji(store) as z, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # Held but not listened on, so that it refuses and is nobody else's.
        z.connect_model(f"http://127.0.0.1:{closed.getsockname()[1]}/v1")
        ground.check(_code(chat.say()) == (502, "chat_model_failed"), "model down: a 502 says so")
        z.connect_model(model.url, "scripted")
    chat.recovers("the model is back")


def _slow_model(ground: Ground, chat: _Chat, model: ScriptedModel) -> None:
    asked, released, answers = threading.Event(), threading.Event(), []

    def slowly(body: object) -> str:
        asked.set()
        released.wait(PATIENCE)
        return "At last"

    with patch.object(model, "reply", slowly):
        waiting = threading.Thread(target=lambda: answers.append(chat.say().text))
        waiting.start()
        asked.wait(PATIENCE)
    ground.check(chat.say().is_success and not answers, "model slow: the same person's next chat is not held up")
    released.set()
    waiting.join()
    ground.check("At last" in answers[0], "model slow: the slow reply arrives whole")
