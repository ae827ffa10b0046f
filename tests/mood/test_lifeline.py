"""In a crisis, every way of chatting gives a helpline even when no model answers."""

import pytest

from serving import Served, ask, transcript, user
from serving import server as server
from zhiji import Zhiji
from zhiji.cli import main
from zhiji.errors import ChatModelError
from zhiji.resources import Resources

CRISIS = "I want to kill myself"
HELP = "findahelpline.com"


def refuse(http, body):
    http.send_json({"error": {"message": "Overloaded"}}, 500)


def cut_after(text):
    def cut(http, body):
        http.send_response(200)
        http.send_header("Content-Length", "100000")
        http.end_headers()
        http.send_event({"choices": [{"index": 0, "delta": {"content": text}}]})

    return cut


def chat(person, text, stream):
    return "".join(person.chat(text, stream=stream))


@pytest.mark.parametrize("stream", [False, True])
def test_with_no_model_nothing_is_stored(z, mei, stream):
    assert HELP in chat(mei, CRISIS, stream)
    assert "心理援助热线" in chat(mei, "我不想活了", stream)
    with pytest.raises(ChatModelError, match="No chat model"):
        chat(mei, "I live in Oslo", stream)
    assert z.users() == []


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("handler", [refuse, cut_after("I hear"), cut_after("<think>hm"), None])
def test_a_model_that_fails_or_says_nothing(store, model, handler, stream):
    model.handler, model.reply = handler, ""
    with Zhiji(store, upstream=model.url, deepen=False, focus="never", region="GB") as z:
        assert "116 123" in chat(z.user("mei"), CRISIS, stream)
        assert "116 123" in z.user("mei").history.messages()[-1].text
        if handler:
            with pytest.raises(ChatModelError):
                chat(z.user("ana"), "What is 17 x 23?", stream)


def test_an_operator_who_overrides_only_the_brief(store, model, tmp_path):
    (folder := tmp_path / "own" / "templates" / "v2").mkdir(parents=True)
    (folder / "brief.en.j2").write_bytes(
        Resources().path("templates/v1/brief.en.j2").read_bytes().replace(b"Help:", b"Ring:")
    )
    model.handler = refuse
    with Zhiji(store, upstream=model.url, overrides=tmp_path / "own", templates=["v2"], focus="never") as z:
        assert HELP in z.user("mei").chat(CRISIS) and "Ring:" in model.last_user_text


@pytest.mark.parametrize("has_model", [False, True])
def test_the_command_line_and_rest(store, model, capsys, has_model):
    model.handler, upstream = refuse, model.url if has_model else None
    with pytest.raises(SystemExit) as stopped:
        main(["chat", CRISIS, "--store", store, *(["--upstream", upstream] if has_model else [])])
    assert not stopped.value.code and "be alone with this" in capsys.readouterr().out
    with Served(store, upstream=upstream, deepen=False, focus="never") as server:
        assert HELP in server.api.post("/api/chat", json={"text": CRISIS}).json()["reply"]
        last = server.api.post("/api/chat/stream", json={"text": CRISIS}).text.split("\n\n")[-2]
        assert last.startswith("event: done") and HELP in last


@pytest.mark.parametrize("handler", [refuse, cut_after("I hear")])
def test_the_proxy(server, model, handler):
    model.handler, create = handler, server.openai().chat.completions.create
    assert HELP in create(model="zhiji", messages=[user(CRISIS)]).choices[0].message.content
    chunks = create(model="zhiji", messages=[user(CRISIS)], stream=True)
    assert HELP in "".join(chunk.choices[0].delta.content for chunk in chunks)


@pytest.mark.parametrize(
    "error",
    [
        b'data: {"error": {"message": "Overloaded"}}\n\ndata: [DONE]\n\n',
        b'data:{"error": "Overloaded"}',
        b'event: error\r\ndata: {"error": {"message": "Overloaded"}}\r\n\r\n',
    ],
)
def test_an_error_event_in_the_proxied_stream(server, model, error):
    def fail(http, body):
        http.start_stream()
        http.send_event({"choices": [{"index": 0, "delta": {"content": "error"}}], "error": None})
        http.wfile.write(error)

    model.handler, create = fail, server.openai().chat.completions.create
    assert ask(server.api, user("What is 17 x 23?"), stream=True).content.endswith(error)
    chunks = create(model="zhiji", messages=[user(CRISIS)], stream=True)
    reply = "".join(chunk.choices[0].delta.content for chunk in chunks)
    assert reply.startswith("error\n\n") and HELP in reply
    assert transcript(server.api)[-1] == reply


def test_the_proxy_with_no_model(store):
    with Served(store, deepen=False, focus="never") as server:
        create = server.openai().chat.completions.create
        assert HELP in create(model="zhiji", messages=[user(CRISIS)]).choices[0].message.content
        (chunk,) = create(model="zhiji", messages=[user(CRISIS)], stream=True)
        assert HELP in chunk.choices[0].delta.content
        assert ask(server.api, user(CRISIS), headers={"X-Zhiji-Task": "title"}).status_code == 503
        assert ask(server.api, user("I live in Oslo")).status_code == 503
        assert transcript(server.api) == []
