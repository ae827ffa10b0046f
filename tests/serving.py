"""A real server for tests. Take the fixture with `from serving import server as server`, or use the classes."""

import json
import re
import socket
import subprocess
import sys
import threading
import time
from http.client import HTTPConnection

import httpx
import openai
import pytest
import uvicorn

from zhiji import Zhiji
from zhiji.server.app import create_app
from zhiji.types import OWNER

PATIENCE = 120


def wait_for(condition, patience=PATIENCE):
    deadline = time.monotonic() + patience
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.005)
    return result


def user(content):
    return {"role": "user", "content": content}


def said(content):
    return {"role": "assistant", "content": content}


def ask(client, *messages, headers=None, **fields):
    """One chat request through the proxy. httpx's own `json=` cannot send a lone surrogate."""
    return client.post("/v1/chat/completions", content=json.dumps({"messages": messages, **fields}), headers=headers)


def transcript(client):
    return [message["text"] for message in client.get("/api/messages").json()["items"]]


def known(client):
    """The values of the person's facts."""
    return [fact["value"] for fact in client.get("/api/memory/facts").json()["facts"]]


class _Reachable:
    """Clients of a server at `url`, by default with the owner's `key`. They are closed with it."""

    def __init__(self):
        self._clients = []

    def http(self, key=None, headers=None):
        headers = {"Authorization": f"Bearer {key or self.key}", **(headers or {})}
        self._clients.append(httpx.Client(base_url=self.url, headers=headers, timeout=PATIENCE))
        return self._clients[-1]

    def connection(self):
        """For requests that a well-behaved client would not make."""
        self._clients.append(HTTPConnection(self.url.removeprefix("http://"), timeout=PATIENCE))
        return self._clients[-1]

    def openai(self, key=None, headers=None):
        return openai.OpenAI(
            base_url=f"{self.url}/v1",
            api_key=key or self.key,
            default_headers=headers,
            max_retries=0,
            http_client=self.http(key),
        )

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for client in self._clients:
            client.close()
        self._stop()


class Served(_Reachable):
    """The app under uvicorn, in a thread, on a free loopback port. `z` is its open store, and `api` an owner's client.

    `host` and `workers` are only what the app is told.
    """

    def __init__(self, store, host="127.0.0.1", workers=1, **settings):
        super().__init__()
        self.z = Zhiji(store, **settings)
        self.keys = self.z.keys
        self.key = self.key_for(OWNER)
        self.app = create_app(self.z, host=host, workers=workers)
        listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        config = uvicorn.Config(self.app, log_config=None, access_log=False, ws="none", timeout_graceful_shutdown=2)
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()
        wait_for(lambda: self._server.started or not self._thread.is_alive())
        assert self._server.started
        self.api = self.http()

    def key_for(self, user_id):
        """A personal key, or with None an application key."""
        return self.keys.create(user_id)[0]

    def _stop(self):
        self._server.should_exit = True
        self._thread.join()


class ServeCommand(_Reachable):
    """`zhiji serve` in a process of its own. `key` is None unless this start printed one."""

    def __init__(self, folder, *arguments):
        super().__init__()
        self._output, self._log = folder / "serve.out", folder / "serve.log"
        command = [sys.executable, "-m", "zhiji", "serve", "--port", "0", *map(str, arguments)]
        with self._output.open("wb") as output, self._log.open("wb") as log:
            self.process = subprocess.Popen(command, stdout=output, stderr=log)
        try:
            wait_for(lambda: "is ready" in self.output or self.process.poll() is not None)
            assert self.process.poll() is None, self.log
        except AssertionError:
            self._stop()
            raise
        self.url = re.search(r"chat clients: (\S+)/v1", self.output)[1]
        self.link, self.link_key = next(iter(re.findall(r"(http://\S+/#key=(\S+))", self.output)), (None, None))
        self.key = next(iter(re.findall(r"once: (\S+)", self.output)), None)

    @property
    def output(self):
        return self._output.read_text(encoding="utf-8")

    @property
    def log(self):
        return self._log.read_text(encoding="utf-8")

    @property
    def complaints(self):
        return [line for line in self.log.splitlines() if " INFO " not in line]

    def _stop(self):
        self.process.terminate()
        self.process.wait(PATIENCE)


@pytest.fixture
def server(store, model):
    """A server in front of the scripted `model`, which gets no hidden calls."""
    with Served(store, upstream=model.url, model="scripted", deepen=False, focus="never") as served:
        yield served
