"""Responses and Messages, relayed to an upstream that speaks them and translated for one that does not."""

import json

import pytest

from sdks import Messages, Responses, each_sdk, streamed_or_not
from serving import Served, ask, known, said, transcript, user
from serving import server as server
from zhiji import with_brief

SEARCH = ("web_search", {"query": "婴儿奶粉 尿布"})
CRISIS = "I want to kill myself tonight"


@pytest.fixture(params=["relayed", "translated"])
def model(model, request):
    model.speaks = {"responses", "messages"} if request.param == "relayed" else set()
    return model


relayed = pytest.mark.parametrize("model", ["relayed"], indirect=True)


def fail_midway(response, body):
    """In whichever API it was asked."""
    response.start_stream()
    if response.path.endswith("/responses"):
        response.send_named("response.created", response={"id": "resp_1", "output": [], "status": "in_progress"})
    elif response.path.endswith("/messages"):
        opened = {"id": "1", "role": "assistant", "content": [], "usage": {"input_tokens": 1, "output_tokens": 0}}
        response.send_named("message_start", message=opened)
        response.send_named("content_block_start", index=0, content_block={"type": "text", "text": "Half a"})
    else:
        response.send_event({"choices": [{"index": 0, "delta": {"content": "Half a"}}]})
    response.send_named("error", error={"type": "overloaded_error", "message": "overloaded"})


@each_sdk
@streamed_or_not
def test_a_new_chat_is_briefed_with_what_an_earlier_one_told(server, model, sdk, stream):
    api, model.reply = sdk(server), "好的，记住了。 Noted."
    assert api.text(api.send("I'm allergic to peanuts", stream, system="Be kind.")) == model.reply
    api.send("Any snack ideas?", stream, system="Be kind.")

    sent = model.requests[-1]
    assert transcript(server.api) == ["I'm allergic to peanuts", model.reply, "Any snack ideas?", model.reply]
    assert "peanuts" in (sent.get("input") or model.last_user_text) and sent["model"] == "scripted"
    assert (sent.get("instructions") or sent.get("system") or sent["messages"][0]["content"]) == "Be kind."


@each_sdk
@streamed_or_not
def test_a_tool_loop_is_one_turn_and_its_calls_reach_the_rules(server, model, sdk, stream):
    api, chat, model.call = sdk(server), [user("帮我搜一下")], SEARCH
    calling = api.send(chat, stream, tools=api.tools())
    assert api.call(calling) == SEARCH
    model.call = None
    api.send([*chat, *api.answered(calling, "I live in Oslo")], stream, tools=api.tools())

    assert transcript(server.api) == ["帮我搜一下", "OK"]
    assert {fact["source"] for fact in server.api.get("/api/memory/facts").json()["facts"]} == {"inferred"}
    first, *_, result = model.requests[-1].get("input") or model.requests[-1]["messages"]
    assert "<zhiji-brief>" in first["content"] and "I live in Oslo" in str(result) and "call_1" in str(result)


@each_sdk
@pytest.mark.parametrize("kept", [[user("Look it up")], []])
def test_a_tool_loop_stays_one_turn_when_its_history_is_summarised_midway(server, model, sdk, kept):
    api, model.call = sdk(server), SEARCH
    calling = api.send([user("hello"), said("Hi"), user("Look it up")], tools=api.tools())
    model.call = None
    api.send([user("<summary>They said hello.</summary>"), *kept, *api.answered(calling, "Found")], tools=api.tools())
    assert transcript(server.api) == ["Look it up", "OK"]


@each_sdk
def test_an_application_names_the_person_in_the_apis_own_field(server, sdk):
    api = sdk(server, server.key_for(None))
    api.send("I live in Leeds", **api.naming("mei"))
    assert known(server.http(server.key_for("mei"))) == ["Leeds"]


@each_sdk
def test_a_clients_own_prompt_is_recognised_by_the_apis_system_text(server, sdk):
    sdk(server).send("I live in Leeds", system="You are a conversation title generator.")
    assert transcript(server.api) == []


@each_sdk
@streamed_or_not
def test_an_upstream_error_reaches_the_sdk_as_its_own_kind(server, model, sdk, stream):
    error = {"type": "error", "error": {"type": "rate_limit_error", "message": "Slow down"}}
    model.handler = lambda response, body: response.send_json(error, 429)
    with pytest.raises(sdk.errors.RateLimitError, match="Slow down") as raised:
        sdk(server).send("hi", stream)
    assert sdk is Responses or raised.value.body["error"]["type"] == "rate_limit_error"
    assert transcript(server.api) == ["hi"]


@each_sdk
def test_a_stream_that_fails_midway_says_so_and_is_not_remembered(server, model, sdk):
    model.handler = fail_midway
    with pytest.raises(sdk.errors.APIError, match="overloaded"):
        sdk(server).send("hi", stream=True)
    assert transcript(server.api) == ["hi"]


@each_sdk
def test_a_connection_that_drops_midway_ends_the_stream_with_an_error(server, model, sdk):
    def drop(response, body):
        response.send_response(200)
        response.send_header("Content-Length", "999")
        response.end_headers()

    model.handler = drop
    with pytest.raises(sdk.errors.APIError, match="connection to the chat model failed"):
        sdk(server).send("hi", stream=True)


@each_sdk
@pytest.mark.parametrize("failure", ["refused", "refused stream", "midway"])
def test_in_a_crisis_a_failing_model_gives_way_to_a_helpline(server, model, sdk, failure):
    model.handler = fail_midway if failure == "midway" else lambda response, body: response.send_json({}, 500)
    api = sdk(server)
    assert "findahelpline" in api.text(api.send(CRISIS, stream=failure != "refused"))


@relayed
@each_sdk
def test_without_a_model_there_is_a_helpline_or_a_clear_error(store, model, sdk):
    with Served(store) as served:
        api = sdk(served)
        assert "findahelpline" in api.text(api.send(CRISIS, stream=True))
        with pytest.raises(sdk.errors.InternalServerError, match="ZHIJI_UPSTREAM"):
            api.send("hi")


@relayed
def test_zhijis_own_errors_have_anthropics_shape_on_its_routes(server):
    refusals = {
        "authentication_error": server.http("wrong").post("/v1/messages", json={}),
        "invalid_request_error": server.api.post("/v1/messages", json={"messages": "hi"}),
        "permission_error": server.api.post("/v1/messages", headers={"Host": "example.org"}),
    }
    for kind, response in refusals.items():
        assert (response.json()["type"], response.json()["error"]["type"]) == ("error", kind)


@relayed
def test_anthropics_headers_and_query_reach_the_upstream_with_its_own_key(store, model):
    with Served(store, upstream=model.url, upstream_key="theirs", deepen=False, focus="never") as served:
        headers = {"Authorization": "", "x-api-key": served.key, "anthropic-version": "v", "anthropic-beta": "a,b"}
        served.api.post("/v1/messages?beta=true", json={"messages": [user("hi")]}, headers=headers)
    (sent,) = model.headers
    assert (sent["x-api-key"], sent["anthropic-version"], sent["anthropic-beta"]) == ("theirs", "v", "a,b")
    assert model.asked == ["POST /v1/messages?beta=true"] and served.key not in str(sent)


@relayed
@pytest.mark.parametrize("is_bound", [False, True])
def test_earlier_thinking_is_dropped_only_for_a_host_that_binds_it_to_the_history(server, model, is_bound):
    def bound(response, body):
        model.handler = None
        response.send_json({"error": {"message": "Invalid `signature` in `thinking` block"}}, 400)

    thinking, model.handler = {"type": "thinking", "thinking": "hm", "signature": "s"}, bound if is_bound else None
    use = {"type": "tool_use", "id": "1", "name": "a", "input": {}}
    result = {"type": "tool_result", "tool_use_id": "1", "content": "x"}
    earlier = [user("hi"), said([thinking, {"type": "text", "text": "Hello"}])]
    Messages(server).send([*earlier, user("Look it up"), said([thinking, use]), user([result])])
    sent = model.requests[-1]["messages"]
    assert (thinking in sent[1]["content"], thinking in sent[3]["content"]) == (not is_bound, True)


@relayed
def test_documents_reminders_and_results_are_not_the_persons_words(server, model):
    other = "I'm allergic to shellfish"
    document = {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": other}}
    reminder = {"type": "text", "text": f"<system-reminder>{other}</system-reminder>"}
    opening = user([document, reminder, {"type": "text", "text": "I live in Leeds"}])
    use = said([{"type": "tool_use", "id": "1", "name": "a", "input": {}}])
    Messages(server).send([opening])
    Messages(server).send(
        [opening, use, user([{"type": "tool_result", "tool_use_id": "1", "content": other}, reminder])]
    )
    assert (transcript(server.api), known(server.api)) == (["I live in Leeds", "OK"], ["Leeds"])


@relayed
def test_commentary_and_an_unfinished_response_are_not_stored(server, model):
    def item(text, phase):
        return {"type": "message", "phase": phase, "content": [{"type": "output_text", "text": text}]}

    output = [item("Let me think.", "commentary"), item("Hello", "final_answer")]
    for status in ("incomplete", "completed"):
        model.handler = lambda response, body, status=status: response.send_json({"status": status, "output": output})
        Responses(server).send(status)
    assert transcript(server.api) == ["incomplete", "completed", "Hello"]


def test_the_brief_takes_each_apis_shape():
    text, marked = {"type": "text", "text": "a"}, {"type": "text", "text": "a", "cache_control": {"type": "ephemeral"}}
    result, brief = {"type": "tool_result", "tool_use_id": "1"}, {"type": "text", "text": "B\n\n"}
    assert with_brief("a", "B") == "B\n\na"
    assert with_brief([user([text | {"type": "input_text"}])], "B")[0]["content"][0] == brief | {"type": "input_text"}
    assert with_brief([user("a"), user([result])], "B") == [user("B\n\na"), user([result])]
    assert with_brief([user([result, text])], "B") == [user([result, brief, text])]
    assert with_brief([user([marked, text])], "B") == [user([marked, brief, text])]
    with pytest.raises(ValueError, match="no user message"):
        with_brief([said("a")], "B")


@relayed
@pytest.mark.parametrize("header", ["sadness", json.dumps({"label": "sadness", "confidence": 0.9})])
def test_a_voice_host_passes_its_reading_of_the_mood(server, header):
    ask(server.api, user("It's Tuesday"), headers={"X-Zhiji-Mood": header})
    transcript(server.api)
    assert [dated.mood.label for dated in server.z.user("owner").history.moods()] == ["sadness"]


@relayed
@pytest.mark.parametrize(("header", "cause"), [("glum", "sadness"), ("{", "JSON"), ('{"confidence": 2}', "between")])
def test_a_mood_that_cannot_be_read_is_refused(server, header, cause):
    refusal = ask(server.api, user("hi"), headers={"X-Zhiji-Mood": header})
    assert refusal.status_code == 400 and cause in refusal.json()["error"]["message"]
