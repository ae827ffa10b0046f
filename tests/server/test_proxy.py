import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from serving import PATIENCE, Served, ask, said, transcript, user
from serving import server as server
from zhiji.server.limits import MAX_DEPTH, MAX_MESSAGES, MAX_PROXY_BODY_BYTES

CHAT = "/v1/chat/completions"
streamed_or_not = pytest.mark.parametrize("stream", [False, True])


def chunk(delta, finish=None):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


@streamed_or_not
def test_a_new_chat_after_a_restart_knows_the_person(store, model, stream):
    system = {"role": "system", "content": "你是助手。\r\n  Be kind. "}
    model.reply = "好的，记住了。"

    def reply_to(client, *messages):
        answer = client.chat.completions.create(model="zhiji", messages=[system, *messages], stream=stream)
        return (
            "".join(c.choices[0].delta.content or "" for c in answer) if stream else answer.choices[0].message.content
        )

    with Served(store, upstream=model.url, model="m", deepen=False, focus="never") as first:
        opening = user("我叫小美，我对花生过敏")
        assert reply_to(first.openai(), opening) == model.reply
        reply_to(first.openai(), opening, said(model.reply), user("今天天气不错"))
    with Served(store, upstream=model.url, model="m", deepen=False, focus="never") as second:
        reply_to(second.openai(first.key), user("我叫什么名字？"))

    assert [request["messages"][0] for request in model.requests] == [system] * 3
    assert model.requests[1]["messages"][1] == opening
    assert "小美" in model.last_user_text and "花生" in model.last_user_text
    assert model.last_user_text.endswith("</zhiji-brief>\n\n我叫什么名字？")


def test_unknown_fields_and_content_parts_pass_through_but_no_header_does(store, model):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    earlier = {"role": "assistant", "content": None, "reasoning_content": "hm", "tool_calls": []}
    parts = [{"type": "text", "text": "I live in Leeds"}, image]
    extras = {"n": 2, "seed": 2**70, "top_k": 0.1, "vendor": {"a": [None, True]}}
    with Served(store, upstream=model.url, upstream_key="theirs", deepen=False, focus="never") as served:
        key = served.key_for(None)
        client = served.http(key, {"X-Api-Key": key, "X-OpenWebUI-User-Id": "mei-id", "Cookie": "a=b"})
        assert ask(client, user("hi"), earlier, user(parts), **extras).status_code == 200
        assert [fact.value for fact in served.z.user("mei-id").facts()] == ["Leeds"]

    (sent,), (headers,) = model.requests, model.headers
    assert {name: sent[name] for name in extras} == extras
    assert sent["messages"][1] == earlier and sent["messages"][2]["content"][1:] == parts
    assert headers["Authorization"] == "Bearer theirs"
    assert not any(secret in str(headers) for secret in (key, "mei-id", "a=b"))


def test_only_the_last_user_message_is_learnt_from(server):
    ask(server.api, user("I'm allergic to cats"), said("I live in Oslo"), user("I live in Leeds"))
    assert transcript(server.api) == ["I live in Leeds", "OK"]


@streamed_or_not
def test_a_regeneration_reuses_the_brief_and_replaces_the_reply(server, model, stream):
    for minute, model.reply in enumerate(["First try", "Second try"]):
        ask(server.api, {"role": "system", "content": f"It is 9:0{minute}"}, user("I live in Leeds"), stream=stream)
    assert model.requests[0]["messages"][1] == model.requests[1]["messages"][1]
    assert transcript(server.api) == ["I live in Leeds", "Second try"]


def test_a_regeneration_reruns_no_command(server):
    chat = [user("hello"), said("OK"), user("Stop remembering")]
    ask(server.api, *chat)
    assert server.api.get("/api/standing").json()["paused"]
    server.api.post("/api/resume")
    ask(server.api, *chat)
    assert not server.api.get("/api/standing").json()["paused"]


def test_a_new_chat_that_goes_like_an_old_one_is_obeyed(server):
    for _ in range(2):
        server.api.post("/api/resume")
        ask(server.api, user("hello"))
        ask(server.api, user("hello"), said("OK"), user("Stop remembering"))
        assert server.api.get("/api/standing").json()["paused"]


def test_a_regeneration_is_briefed_with_what_has_been_learnt_since(server, model):
    chat = [user("hello"), said("OK"), user("Any snack ideas?")]
    ask(server.api, *chat)
    ask(server.api, user("I'm allergic to sesame"))
    ask(server.api, *chat)
    assert "sesame" in model.last_user_text
    assert transcript(server.api).count("Any snack ideas?") == 1


@pytest.mark.parametrize("is_new_chat", [False, True])
def test_an_edit_withdraws_what_its_first_version_taught(server, is_new_chat):
    ask(server.api, user("hello"))
    ask(server.api, user("hello"), said("OK"), user("I'm allergic to peanuts"))
    if is_new_chat:
        ask(server.api, user("hello"))
    ask(server.api, user("hello"), said("OK"), user("I'm allergic to pecans"))
    values = [fact["value"] for fact in server.api.get("/api/memory/facts").json()["facts"]]
    assert values == ["peanuts"] * is_new_chat + ["pecans"]


@pytest.mark.parametrize("route", ["POST /api/memory/facts/{}/reject", "DELETE /api/memory/facts/{}"])
def test_an_opener_teaches_again_what_was_removed(server, route):
    ask(server.api, user("I'm allergic to sesame"))
    assert transcript(server.api)
    (fact,) = server.api.get("/api/memory/facts").json()["facts"]
    server.api.request(*route.format(fact["id"]).split())
    ask(server.api, user("I'm allergic to sesame"))
    assert len(server.api.get("/api/memory/facts").json()["facts"]) == 1


def test_a_tool_loop_is_one_turn_and_its_calls_reach_the_rules(server, model):
    def call_a_tool(response, body):
        response.start_stream()
        for function in [{"name": "web_search"}, {"arguments": '{"query": "婴儿奶粉'}, {"arguments": " 尿布"}]:
            response.send_event(chunk({"tool_calls": [{"index": 0, "function": function}]}))
        response.send_event(chunk({}, "tool_calls"))

    model.handler = call_a_tool
    ask(server.api, user("帮我搜一下"), stream=True)
    model.handler = None
    ask(server.api, user("帮我搜一下"), said(None), {"role": "tool", "content": "I live in Oslo"})

    assert model.requests[0]["messages"][0] == model.requests[1]["messages"][0]
    assert transcript(server.api) == ["帮我搜一下", "OK"]
    assert {fact["source"] for fact in server.api.get("/api/memory/facts").json()["facts"]} == {"inferred"}


def test_a_stream_is_relayed_byte_for_byte_however_it_is_cut(server, model):
    events = [chunk({"content": "你好\u2028"}), {"choices": [{"index": 1, "delta": {"content": "other"}}]}]
    events += [chunk({"content": "data: [DONE] 🙂"}, "stop"), {"choices": [], "usage": {}}]
    lines = [": ping", *(f"data: {json.dumps(event, ensure_ascii=False)}" for event in events), "data: [DONE]"]
    raw = "".join(f"{line}\r\n\r\n" for line in lines).encode()

    @given(st.sets(st.integers(1, len(raw) - 1), max_size=30))
    @settings(max_examples=10)
    def relays(cuts):
        def trickle(response, body):
            response.connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            response.start_stream()
            for start, end in zip([0, *sorted(cuts)], [*sorted(cuts), None], strict=True):
                response.wfile.write(raw[start:end])
                threading.Event().wait(0.001)

        model.handler = trickle
        assert ask(server.api, user("hi"), stream=True).content == raw
        assert transcript(server.api) == ["hi", "你好\u2028data: [DONE] 🙂"]

    relays()


@pytest.mark.parametrize(
    ("ending", "is_dropped"),
    [(b"", False), (b"\n", False), (b"\n\ndata:[DONE]", False), (b"\n\ndata: [DONE]", True)],
)
def test_a_plain_text_stream_with_no_final_blank_line(server, model, ending, is_dropped):
    raw = b"data: %b%b" % (json.dumps(chunk({"content": "Hello"}, "stop")).encode(), ending)

    def untidy(response, body):
        response.send_response(200)
        response.send_header("Content-Type", "text/plain")
        response.send_header("Content-Length", str(len(raw) + is_dropped))
        response.end_headers()
        response.wfile.write(raw)
        threading.Event().wait(0.2)

    model.handler = untidy
    assert ask(server.api, user("hi"), stream=True).content == raw
    assert transcript(server.api) == ["hi", "Hello"]


@streamed_or_not
def test_with_several_workers_the_reply_is_stored_before_the_response_ends(store, model, stream):
    with Served(store, workers=2, upstream=model.url, deepen=False, focus="never") as served:
        ask(served.api, user("hi"), stream=stream)
        assert [message.text for message in served.z.user("owner").history.messages()] == ["hi", "OK"]


def test_64_streams_are_open_at_once_and_text_is_not_held_back(server, model):
    all_have_text = threading.Barrier(128, timeout=PATIENCE)

    def pause_midway(response, body):
        response.start_stream()
        response.send_event(chunk({"content": "one"}))
        all_have_text.wait()
        response.send_event(chunk({"content": " two"}, "stop"))

    def talk(number):
        body = {"messages": [user("hi")], "stream": True, "user": f"u{number}"}
        with client.stream("POST", CHAT, json=body) as response:
            lines = response.iter_lines()
            assert "one" in next(lines)
            all_have_text.wait()
            return "two" in "".join(lines)

    model.handler, client = pause_midway, server.http(server.key_for(None))
    with ThreadPoolExecutor(64) as pool:
        assert all(pool.map(talk, range(64)))


@pytest.mark.parametrize("answering", [False, True])
def test_a_client_that_leaves_cancels_the_upstream_call(server, model, answering):
    called, hung_up = threading.Event(), threading.Event()

    def wait_for_hang_up(response, body):
        if answering:
            response.start_stream()
            response.send_event(chunk({"content": "Half a"}))
        called.set()
        try:
            response.connection.recv(1)
        finally:
            hung_up.set()

    model.handler = wait_for_hang_up
    connection = server.connection()
    body = json.dumps({"messages": [user("hi")], "stream": answering})
    connection.request("POST", CHAT, body, {"Authorization": f"Bearer {server.key}"})
    assert called.wait(PATIENCE)
    connection.close()
    assert hung_up.wait(PATIENCE)
    assert transcript(server.api) == ["hi"]


@streamed_or_not
@pytest.mark.parametrize("status", [400, 429, 500])
def test_upstream_errors_keep_their_status_and_body(server, model, stream, status):
    error = {"error": {"message": "This model's maximum context length is 8", "type": "invalid_request_error"}}
    model.handler = lambda response, body: response.send_json(error, status)
    response = ask(server.api, user("hi"), stream=stream, model="big")
    assert (response.status_code, response.json(), len(model.requests)) == (status, error, 1)
    assert transcript(server.api) == ["hi"]


@pytest.mark.parametrize("failure", ["error event", "dropped connection"])
def test_a_stream_that_fails_midway_says_so_and_is_not_remembered(server, model, failure):
    def fail(response, body):
        response.send_response(200)
        response.send_header("Content-Type", "text/event-stream")
        if failure == "dropped connection":
            response.send_header("Content-Length", "9999")
        response.end_headers()
        response.send_event(chunk({"content": "Half a"}))
        if failure == "error event":
            response.send_event({"error": {"message": "overloaded"}})
            response.wfile.write(b"data: [DONE]\n\n")

    model.handler = fail
    with pytest.raises(openai.APIError, match=r"overloaded|connection to the chat model failed"):
        list(server.openai().chat.completions.create(model="zhiji", messages=[user("hi")], stream=True))
    assert transcript(server.api) == ["hi"]


def test_an_upstream_that_hangs_up_is_a_502(server, model):
    model.handler = lambda response, body: None
    response = ask(server.api, user("hi"))
    assert (response.status_code, response.json()["error"]["code"]) == (502, "chat_model_failed")


@pytest.mark.parametrize(
    ("named", "tried"),
    [(None, ["scripted"]), ("zhiji", ["scripted"]), ("other", ["other"]), ("gpt-4o", ["gpt-4o", "scripted"])],
)
def test_the_default_model_stands_in_for_a_missing_one(server, model, named, tried):
    def knows_two(response, body):
        known = body["model"] in ("scripted", "other")
        response.send_json({"choices": []} if known else {"error": "model 'gpt-4o' not found"}, 200 if known else 404)

    model.handler = knows_two
    assert ask(server.api, user("hi"), model=named).status_code == 200
    assert [request["model"] for request in model.requests] == tried


def test_models_lists_the_placeholder_first(server):
    assert [listed.id for listed in server.openai().models.list()] == ["zhiji", "scripted"]


def test_without_a_model_the_error_says_how_to_connect_one(store, model):
    with Served(store, deepen=False, focus="never") as served:
        refusal = ask(served.api, user("hi"))
        assert refusal.status_code == 503 and "ZHIJI_UPSTREAM" in refusal.json()["error"]["message"]
        served.z.connect_model(model.url)
        assert ask(served.api, user("hi")).status_code == 200


def test_when_memory_fails_the_chat_goes_on(store, model, tmp_path, caplog):
    with Served(store, upstream=model.url, encoder=str(tmp_path)) as served:
        response = ask(served.api, user("I live in Leeds"))
    assert (response.status_code, response.headers["X-Zhiji-Memory"]) == (200, "failed")
    assert model.last_user_text == "I live in Leeds"
    assert "Memory failed" in caplog.text and "Leeds" not in caplog.text


def test_large_and_odd_requests_are_served(server, model):
    history = [user("a"), said("b")] * 5000
    for text in ["half an emoji \ud83d and a NUL \0", f"a{' ' * 2**20}b"]:
        response = ask(server.api, *history, user(text))
        assert (response.status_code, response.headers["X-Zhiji-Memory"]) == (200, "on")
        assert model.last_user_text.endswith(text) and len(model.requests[-1]["messages"]) == 10_001


def test_what_cannot_be_served_is_refused_with_its_cause(server, model):
    def nested(depth):
        return f'{{"messages": [{{}}], "x": {"[" * depth}{"]" * depth}}}'

    refusals = {
        b"{": (400, "not JSON"),
        b"\xff\xfe\xfd": (400, "not JSON"),
        "[]": (400, "messages"),
        '{"messages": ["hi"]}': (400, "messages"),
        nested(MAX_DEPTH): (413, "nested"),
        nested(100_000): (413, "nested"),
        json.dumps({"messages": [{}] * (MAX_MESSAGES + 1)}): (413, "the limit is 50,000"),
    }
    for body, (status, cause) in refusals.items():
        response = server.api.post(CHAT, content=body)
        assert response.status_code == status and cause in response.json()["error"]["message"]
    assert not model.requests
    assert server.api.post(CHAT, content=nested(MAX_DEPTH - 1)).status_code == 200


def test_an_oversized_body_is_refused_before_it_is_sent(server):
    connection = server.connection()
    headers = {"Authorization": f"Bearer {server.key}", "Content-Length": str(MAX_PROXY_BODY_BYTES + 1)}
    connection.request("POST", CHAT, headers=headers)
    response = connection.getresponse()
    assert response.status == 413 and b"64 MiB" in response.read()
