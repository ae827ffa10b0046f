"""A chat model that says what a test tells it to, behind a real HTTP server."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class ScriptedModel:
    """`reply` is a string or a function of the request body. `handler`, if set, writes the whole response itself."""

    def __init__(self):
        self.reply = "OK"
        self.handler = None
        self.requests = []
        self.headers = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.script = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def last_user_text(self):
        return next(m["content"] for m in reversed(self.requests[-1]["messages"]) if m["role"] == "user")

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_json({"object": "list", "data": [{"id": "scripted", "object": "model"}]})

    def do_POST(self):
        script = self.server.script
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        script.requests.append(body)
        script.headers.append(self.headers)
        if script.handler:
            script.handler(self, body)
            return
        text = script.reply(body) if callable(script.reply) else script.reply
        common = {"id": "chat-1", "created": 0, "model": body.get("model") or "scripted"}
        if not body.get("stream"):
            choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
            self.send_json({**common, "object": "chat.completion", "choices": [choice]})
            return
        self.start_stream()
        deltas = [({"content": text[at : at + 8]}, None) for at in range(0, len(text), 8)]
        for delta, finish in [*deltas, ({}, "stop")]:
            choice = {"index": 0, "delta": delta, "finish_reason": finish}
            self.send_event({**common, "object": "chat.completion.chunk", "choices": [choice]})
        self.wfile.write(b"data: [DONE]\n\n")

    def send_json(self, data, status=200):
        payload = json.dumps(data).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(payload)))
        self.end_headers()
        self.wfile.write(payload)

    def start_stream(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()

    def send_event(self, data):
        self.wfile.write(f"data: {json.dumps(data, ensure_ascii=False)}\n\n".encode())

    def log_message(self, *args):
        pass
