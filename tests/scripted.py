"""A chat model that says what a test tells it to, behind a real HTTP server."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4


class ScriptedModel:
    """`reply` is a string or a function of the request body. `handler`, if set, writes the whole response itself.

    It speaks only chat completions, unless `speaks` has "responses" or "messages". While `call` is a tool's name and
    arguments, it makes that call instead of replying. `asked` has the method and path of every request.
    """

    def __init__(self):
        self.reply = "OK"
        self.handler = None
        self.call = None
        self.speaks = set()
        self.keeps_responses = True
        self.asked = []
        self.requests = []
        self.headers = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.script = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def last_user_text(self):
        return next(m["content"] for m in reversed(self.requests[-1]["messages"]) if m["role"] == "user")

    def stall(self, words):
        """It now writes `words`, or with None not even its headers. Returns an event that tells of a hang-up."""
        hung_up = threading.Event()

        def handler(http, body):
            if words:
                http.start_stream()
                http.send_event({"choices": [{"delta": {"content": words}}]})
            with suppress(OSError):
                http.rfile.read(1)
            hung_up.set()

        self.handler = handler
        return hung_up

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        script, route = self.server.script, self._route
        script.asked.append(f"{self.command} {self.path}")
        if route[0] in ("responses", "conversations") and "responses" in script.speaks:
            self.send_json({"id": route[1], "deleted": self.command == "DELETE"})
        else:
            self.send_json({"object": "list", "data": [{"id": "scripted", "object": "model"}]})

    do_DELETE = do_GET

    def do_POST(self):
        script, route = self.server.script, self._route
        script.asked.append(f"{self.command} {self.path}")
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if route[0] in ("responses", "messages") and route[0] not in script.speaks:
            self.send_json({"detail": "Not Found"}, 404)
            return
        body = json.loads(raw or "{}") if self.headers.get_content_type() == "application/json" else raw
        script.requests.append(body)
        script.headers.append(self.headers)
        if script.handler:
            script.handler(self, body)
        else:
            self.answer(body)

    def answer(self, body):
        """As it does without a handler."""
        script, route = self.server.script, self._route
        writers = {"chat/completions": self._completion, "responses": self._response, "messages": self._message}
        if write := writers.get("/".join(route)):
            write(body, "" if script.call else script.reply(body) if callable(script.reply) else script.reply)
        elif route == ["conversations"] and "responses" in script.speaks:
            self.send_json({"id": f"conv_{uuid4().hex}", "object": "conversation"})
        else:
            self.send_json({"detail": "Not Found"}, 404)

    @property
    def _route(self):
        return self.path.partition("?")[0].removeprefix("/v1/").split("/")

    def _completion(self, body, text):
        common = {"id": "chat-1", "created": 0, "model": body.get("model") or "scripted"}
        message, deltas, finish = {"content": text}, [{"content": piece} for piece in _pieces(text)], "stop"
        if call := self.server.script.call:
            opening, arguments = {"id": "call_1", "type": "function"}, json.dumps(call[1])
            message = {
                "content": None,
                "tool_calls": [opening | {"function": {"name": call[0], "arguments": arguments}}],
            }
            parts = [{"function": {"arguments": piece}} for piece in _pieces(arguments)]
            parts = [opening | {"function": {"name": call[0], "arguments": ""}}, *parts]
            deltas, finish = [{"tool_calls": [{"index": 0, **part}]} for part in parts], "tool_calls"
        if not body.get("stream"):
            choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": finish}
            self.send_json({**common, "object": "chat.completion", "choices": [choice]})
            return
        self.start_stream()
        for delta in [*deltas, {}]:
            choice = {"index": 0, "delta": delta, "finish_reason": None if delta else finish}
            self.send_event({**common, "object": "chat.completion.chunk", "choices": [choice]})
        self.wfile.write(b"data: [DONE]\n\n")

    def _response(self, body, text):
        script, unique = self.server.script, uuid4().hex
        part = {"type": "output_text", "text": text, "annotations": []}
        item = {"id": f"msg_{unique}", "type": "message", "role": "assistant", "status": "completed", "content": [part]}
        if call := script.call:
            item = {"id": f"fc_{unique}", "type": "function_call", "call_id": "call_1", "status": "completed"}
            item |= {"name": call[0], "arguments": json.dumps(call[1])}
        opened = {"id": f"resp_{unique}", "object": "response", "created_at": 0, "model": "scripted", "output": []}
        opened |= {"store": body.get("store", True)} if script.keeps_responses else {}
        done = opened | {"status": "completed", "output": [item], "usage": {"input_tokens": 1, "output_tokens": 1}}
        if not body.get("stream"):
            self.send_json(done)
            return
        self.start_stream()
        place = {"item_id": item["id"], "output_index": 0, "content_index": 0}
        self.send_named("response.created", response=opened | {"status": "in_progress"})
        self.send_named("response.output_item.added", output_index=0, item=item | ({} if call else {"content": []}))
        if not call:
            self.send_named("response.content_part.added", **place, part=part | {"text": ""})
        for piece in _pieces(text):
            self.send_named("response.output_text.delta", **place, delta=piece, logprobs=[])
        self.send_named("response.output_item.done", output_index=0, item=item)
        self.send_named("response.completed", response=done)

    def _message(self, body, text):
        block, empty, reason = {"type": "text", "text": text}, {"text": ""}, "end_turn"
        deltas = [{"type": "text_delta", "text": piece} for piece in _pieces(text)]
        if call := self.server.script.call:
            block = {"type": "tool_use", "id": "call_1", "name": call[0], "input": call[1]}
            deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in _pieces(json.dumps(call[1]))]
            empty, reason = {"input": {}}, "tool_use"
        usage = {"input_tokens": 1, "output_tokens": 1}
        opened = {"id": "msg_1", "type": "message", "role": "assistant", "model": "scripted", "usage": usage}
        if not body.get("stream"):
            self.send_json(opened | {"content": [block], "stop_reason": reason})
            return
        self.start_stream()
        self.send_named("message_start", message=opened | {"content": []})
        self.send_named("content_block_start", index=0, content_block=block | empty)
        self.send_named("ping")
        for delta in deltas:
            self.send_named("content_block_delta", index=0, delta=delta)
        self.send_named("content_block_stop", index=0)
        self.send_named("message_delta", delta={"stop_reason": reason}, usage=usage)
        self.send_named("message_stop")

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

    def send_named(self, name, **fields):
        self.wfile.write(f"event: {name}\n".encode())
        self.send_event({"type": name, **fields})

    def log_message(self, *args):
        pass


def _pieces(text):
    return [text[at : at + 8] for at in range(0, len(text), 8)]
