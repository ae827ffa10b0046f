"""Zhiji's own calls, against hosts' quirks and through proxies. Every server is one that the test starts."""

import hashlib
import json
import os
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import StreamRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit

import pytest

from serving import Served, ask, user
from zhiji import Zhiji
from zhiji.errors import ChatModelError, EncoderError
from zhiji.models.chat import ChatModel
from zhiji.models.embeddings import RemoteEncoder

HI = [{"role": "user", "content": "Hi"}]
FAR = "http://model.test/v1"  # Only the tests' proxies know this name.


@pytest.fixture(autouse=True)
def no_proxies(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def serve():
    servers = []

    def start(kind, handler):
        servers.append(server := kind(("127.0.0.1", 0), handler))
        server.daemon_threads, server.seen = True, []
        server.address = f"127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


class HttpProxy(BaseHTTPRequestHandler):
    """Answers in the far host's place."""

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()
        event = {"choices": [{"delta": {"content": f"proxied {self.path}"}, "finish_reason": "stop"}]}
        self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())


@pytest.fixture
def http_proxy(serve):
    return serve(ThreadingHTTPServer, HttpProxy)


def streams(*events):
    def handler(response, body):
        response.start_stream()
        for event in events:
            response.send_event(event)
        response.wfile.write(b"data: [DONE]\n\n")

    return handler


def says(*contents):
    return streams(*({"choices": [{"delta": {"content": content}}]} for content in contents), {"choices": []})


@pytest.mark.parametrize(
    ("contents", "reply"),
    [
        (
            [
                [{"type": "thinking", "thinking": [{"type": "text", "text": "hm"}]}],
                [{"type": "text", "text": "A"}],
                "B",
            ],
            "AB",
        ),
        (["They want {a} hello.</th", "ink>\n\nHello"], "Hello"),
        (["<think>hm</think>", None, "Hello"], "Hello"),
        (["End it with `</think>`."], "End it with `</think>`."),
        (["Wrap it in <think> and </think>."], "Wrap it in <think> and </think>."),
    ],
)
def test_a_reply_comes_without_the_thinking(model, contents, reply):
    model.handler = says(*contents)
    assert ChatModel(model.url).complete(HI) == reply


def test_json_in_unopened_thinking_is_not_the_answer(model):
    model.handler = says('Perhaps {"a": 11111} or {"a": </think>{"a": 2}')
    assert ChatModel(model.url).ask_json("?", dict[str, int]) == {"a": 2}


def test_a_refused_temperature_is_left_out(model):
    refusal = {"error": {"message": "Unsupported value: 'temperature' does not support 0 with this model."}}
    model.handler = lambda out, body: out.send_json(refusal, 400) if "temperature" in body else says("Hi")(out, body)
    assert ChatModel(model.url).complete(HI, temperature=0) == "Hi"


def test_azures_version_stays_last_and_its_key_has_its_own_header(store, model):
    paths = []
    model.handler = lambda out, body: (paths.append(out.path), (embeds if "input" in body else says("Hi"))(out, body))
    url = f"{model.url}/?api-version=2024-10-21"
    settings = {"recall_encoder": "e", "recall_encoder_url": url, "recall_encoder_key": "k", "deepen": False}
    with Zhiji(store, upstream=url, upstream_key="k", **settings) as z:
        assert z.user("mei").chat("Hello") == "Hi"
    assert set(paths) == {f"/v1/{path}?api-version=2024-10-21" for path in ("chat/completions", "embeddings")}
    assert {headers["api-key"] for headers in model.headers} == {"k"}


def embeds(response, body):
    """As DashScope limits a call, and as Gemini leaves out an index of 0. A vector gives its text's length."""
    if len(body["input"]) > 10:
        return response.send_json({"error": {"message": "batch size is invalid"}}, 400)
    items = [{"embedding": [len(text), 1]} | ({"index": at} if at else {}) for at, text in enumerate(body["input"])]
    return response.send_json({"data": items[::-1]})


def test_embeddings_come_in_order_from_a_host_that_takes_ten(model):
    model.handler = embeds
    encodings = RemoteEncoder(model.url, "e", None).encode(["x" * length for length in range(1, 76)])
    assert [round(one.vector[0] / one.vector[1]) for one in encodings] == list(range(1, 76))
    assert sum(len(body["input"]) > 10 for body in model.requests) == 1


def test_too_few_embeddings_are_an_error(model):
    model.handler = lambda out, body: out.send_json({"data": [{"embedding": [1]}]})
    with pytest.raises(EncoderError, match="OpenAI format"):
        RemoteEncoder(model.url, "e", None).encode(["a", "b"])


@pytest.mark.parametrize(
    ("handler", "key"),
    [
        (streams({"choices": {"delta": 1}}), None),
        (streams({"choices": 7}), None),
        (says(7, {"a": 1}), None),
        (says('{"primary_focus": "half an emoji \\ud83d"}'), None),
        (says("[" * 5000 + "]" * 5000), None),
        (lambda out, body: out.send_json({"error": "busy"}, 503), None),
        (lambda out, body: None, None),
        (says("{}"), "密钥"),
    ],
)
def test_a_failing_hidden_call_leaves_the_turn_whole(store, model, handler, key):
    model.handler = handler
    with Zhiji(store, upstream=model.url, upstream_key=key, focus="always", focus_deadline=60, deepen=False) as z:
        brief = z.user("mei").turn("I live in Oslo")
        assert z.user("mei").history.brief(brief.message_id) == brief and brief.learnt
    assert len(model.requests) == (key is None)


@pytest.mark.parametrize("scheme", ["http", "socks5", "socks4"])
@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_loopback_never_goes_to_a_proxy(model, http_proxy, monkeypatch, scheme, host):
    monkeypatch.setenv("ALL_PROXY", f"{scheme}://{http_proxy.address}")
    assert ChatModel(model.url.replace("127.0.0.1", host)).complete(HI) == "OK"


def test_a_far_host_goes_through_the_http_proxy(http_proxy, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", http_proxy.address)
    assert ChatModel(FAR).complete(HI) == f"proxied {FAR}/chat/completions"


class Socks(StreamRequestHandler):
    """Takes every connection to the server's `target`, and notes the name that was asked for."""

    def handle(self):
        self.rfile.read(self.rfile.read(2)[1])
        self.wfile.write(b"\x05\x00")
        self.server.seen.append(self.rfile.read(self.rfile.read(5)[4] + 2)[:-2].decode())
        self.wfile.write(b"\x05\x00\x00\x01" + bytes(6))
        with socket.create_connection(("127.0.0.1", self.server.target)) as far:
            threading.Thread(target=self.copy, args=(self.connection, far), daemon=True).start()
            self.copy(far, self.connection)

    @staticmethod
    def copy(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)


@pytest.mark.parametrize("scheme", ["socks5", "socks5h", "socks"])
def test_a_far_host_goes_through_socks_which_resolves_its_name(model, serve, monkeypatch, scheme):
    socks = serve(ThreadingTCPServer, Socks)
    socks.target = urlsplit(model.url).port
    monkeypatch.setenv("ALL_PROXY", f"{scheme}://{socks.address}")
    assert (ChatModel(FAR).complete(HI), socks.seen) == ("OK", ["model.test"])


@pytest.mark.parametrize("is_far", [False, True])
def test_the_server_relays_through_socks_unless_the_model_is_local(store, model, serve, monkeypatch, is_far):
    socks = serve(ThreadingTCPServer, Socks)
    socks.target = urlsplit(model.url).port
    with Served(store, upstream=FAR if is_far else model.url, deepen=False) as served:
        client = served.http()  # It would take the proxy too.
        monkeypatch.setenv("ALL_PROXY", f"socks5h://{socks.address}")
        assert ask(client, user("Hi")).json()["choices"][0]["message"]["content"] == "OK"
    assert socks.seen == ["model.test"] * is_far


def test_an_unusable_proxy_is_named_without_its_password(http_proxy, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", f"socks4://me:hunter2@{http_proxy.address}")
    with pytest.raises(ChatModelError, match="proxy must be") as raised:
        ChatModel(FAR).complete(HI)
    assert "hunter2" not in str(raised.value)


class Mirror(BaseHTTPRequestHandler):
    """Serves the files itself, and passes on the hub's Xet headers, whose routes it refuses."""

    FILES = ("config.json", "model.safetensors", "tokenizer.json")
    COMMIT, XET_HASH = "c" * 40, "a" * 64

    def do_GET(self):
        self.server.seen.append(path := urlsplit(self.path).path)
        name, headers = path.rpartition("/")[2], {}
        if "/resolve/" in path:
            body = name.encode()
            headers = {"X-Repo-Commit": self.COMMIT, "ETag": hashlib.sha256(body).hexdigest()}
            headers |= {
                "X-Xet-Hash": self.XET_HASH,
                "X-Xet-Refresh-Route": f"http://{self.server.address}/xet-read-token",
            }
        elif "/tree/" in path:
            body = json.dumps(
                [{"type": "file", "path": one, "size": len(one), "oid": one} for one in self.FILES]
            ).encode()
        else:
            siblings = [{"rfilename": one} for one in self.FILES]
            body = json.dumps({"id": "a/b", "sha": self.COMMIT, "siblings": siblings}).encode()
        self.send_response(403 if "xet" in path else 200)
        for header in (headers | {"Content-Length": str(len(body))}).items():
            self.send_header(*header)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def do_HEAD(self):
        self.do_GET()

    def log_message(self, *args):
        pass


@pytest.mark.parametrize("is_far", [False, True])
def test_the_encoder_downloads_from_a_mirror_without_xet(serve, tmp_path, is_far):
    mirror, socks = serve(ThreadingHTTPServer, Mirror), serve(ThreadingTCPServer, Socks)
    socks.target = mirror.server_port
    variables = {name: value for name, value in os.environ.items() if not name.startswith("HF_")} | {
        "HF_ENDPOINT": "http://mirror.test" if is_far else f"http://{mirror.address}",
        "HF_HOME": str(tmp_path),
        "ALL_PROXY": f"socks://{socks.address}",
    }
    script = "from zhiji.models.cache import original_folder as at; print(open(at('a/b') / 'model.safetensors').read())"
    done = subprocess.run([sys.executable, "-c", script], env=variables, capture_output=True, text=True, timeout=120)
    assert done.stdout.strip() == "model.safetensors", done.stderr
    assert not any("xet" in path for path in mirror.seen) and bool(socks.seen) == is_far
