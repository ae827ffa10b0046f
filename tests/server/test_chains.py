"""Responses that go on from earlier ones, and whose they are."""

import json

import openai
import pytest

from sdks import Responses, streamed_or_not
from serving import Served, known, transcript, user
from serving import server as server

HOSTS = ["keeps responses", "keeps none", "speaks only chat"]
hosted = pytest.mark.parametrize("model", HOSTS[:1], indirect=True)
unhosted = pytest.mark.parametrize("model", HOSTS[1:], indirect=True)


@pytest.fixture(params=HOSTS)
def model(model, request):
    model.speaks = set() if request.param == "speaks only chat" else {"responses"}
    model.keeps_responses = request.param == "keeps responses"
    return model


def another(store, model):
    """Another worker on the store, or the server after a restart."""
    return Served(store, workers=2, upstream=model.url, deepen=False, focus="never")


def result_of(response):
    return [{"type": "function_call_output", "call_id": response.output[-1].call_id, "output": "Found"}]


def history(model):
    sent = model.requests[-1]
    return json.dumps(sent.get("input") or sent["messages"])


@streamed_or_not
def test_the_same_words_further_down_a_chain_are_a_new_turn(server, stream):
    api = Responses(server)
    response = api.send("hello", stream)
    for _ in range(2):
        response = api.send("yes", stream, previous_response_id=response.id)
    assert transcript(server.api) == ["hello", "OK", "yes", "OK", "yes", "OK"]


def test_a_second_message_after_the_same_response_is_a_regeneration_or_an_edit(server):
    api = Responses(server)
    first = api.send("hello")
    for allergen in ("peanuts", "peanuts", "pecans"):
        api.send(f"I'm allergic to {allergen}", previous_response_id=first.id)
    assert known(server.api) == ["pecans"]


@streamed_or_not
def test_a_chained_tool_step_is_briefed_and_its_reply_stored(server, model, stream):
    api = Responses(server)
    api.send("I'm allergic to peanuts")
    model.call = search = ("web_search", {"query": "snacks"})
    response = api.send("Any snack ideas?", stream, tools=api.tools())
    for model.call in (search, None):
        response = api.send(result_of(response), stream, tools=api.tools(), previous_response_id=response.id)
    assert transcript(server.api)[2:] == ["Any snack ideas?", "OK"]
    assert str(model.requests[-1]).count("<zhiji-brief>") == 1 and "peanuts" in str(model.requests[-1])
    assert history(model).count("Found") == (1 if model.keeps_responses else 2)


@hosted
def test_a_chained_brief_stays_out_of_the_hosts_history(server, model):
    api = Responses(server)
    first = api.send("I'm allergic to peanuts")
    api.send("Any snack ideas?", system="Be kind.", previous_response_id=first.id)
    sent = model.requests[-1]
    assert (sent["input"], sent["previous_response_id"]) == ("Any snack ideas?", first.id)
    assert sent["instructions"].startswith("Be kind.\n\n<zhiji-brief>") and "peanuts" in sent["instructions"]


@hosted
def test_another_worker_takes_a_tool_step_of_a_hosted_chain(store, model):
    with another(store, model) as one, another(store, model) as two:
        model.call = ("web_search", {})
        calling = Responses(one).send("Look it up")
        model.call = None
        Responses(two).send(result_of(calling), previous_response_id=calling.id)
        assert transcript(one.api) == ["Look it up", "OK"]


@unhosted
@pytest.mark.parametrize("by_item", [False, True])
def test_zhiji_supplies_the_history_that_the_host_lacks_even_after_a_restart(store, model, by_item):
    def go_on(served):
        chain = {"previous_response_id": first.id, "said": "And then?"}
        items = {"said": [user("Tell me a story"), {"type": "item_reference", "id": first.output[0].id}, user("More")]}
        Responses(served).send(**(items if by_item else chain))
        assert "Tell me a story" in history(model) and "Once upon a time" in history(model)
        assert "previous_response_id" not in model.requests[-1] and "item_reference" not in history(model)

    with another(store, model) as before:
        model.reply = "Once upon a time"
        first, model.reply = Responses(before).send("Tell me a story"), "OK"
        go_on(before)
    with another(store, model) as after:
        go_on(after)


@unhosted
@pytest.mark.parametrize("is_spoken", [True, False])
def test_what_is_forgotten_leaves_the_history_that_zhiji_supplies(server, model, is_spoken):
    api = Responses(server)
    response = api.send("What is the capital of Peru?")
    response = api.send("I have a rabbit named Clover", previous_response_id=response.id)
    if is_spoken:
        response = api.send("Forget about my rabbit", previous_response_id=response.id)
    else:
        server.z.user("owner").forget("my rabbit")
    api.send("And of Chile?", previous_response_id=response.id)
    assert "Peru" in history(model) and "Clover" not in history(model)


@unhosted
def test_a_tool_loop_that_forgets_something_can_end(server, model):
    api = Responses(server)
    response = api.send("I have a rabbit named Clover")
    model.call = ("web_search", {"query": "snacks"})
    response = api.send("Any snack ideas?", tools=api.tools(), previous_response_id=response.id)
    server.z.user("owner").forget("my rabbit")
    model.call = None
    response = api.send(result_of(response), previous_response_id=response.id)
    api.send("Thanks, and a drink?", previous_response_id=response.id)
    assert "snack" in history(model) and "Clover" not in history(model)


@unhosted
def test_a_tool_call_that_is_no_longer_held_is_an_error_that_says_what_to_do(store, model):
    with another(store, model) as one, another(store, model) as two:
        model.call = ("web_search", {})
        calling = Responses(one).send("Look it up")
        with pytest.raises(openai.NotFoundError, match="whole conversation"):
            Responses(two).send(result_of(calling), previous_response_id=calling.id)


@hosted
def test_a_helpline_does_not_break_a_hosted_chain(server, model):
    api = Responses(server)
    first = api.send("hello")
    model.handler = lambda response, body: response.send_json({}, 500)
    helpline = api.send("I want to kill myself tonight", previous_response_id=first.id)
    model.handler = None
    api.send("thank you", previous_response_id=helpline.id)
    assert model.requests[-1]["previous_response_id"] == first.id and "findahelpline" in history(model)


@pytest.mark.parametrize("owner", ["mei", None])
def test_nobody_reaches_another_persons_response(store, model, owner):
    with another(store, model) as one:
        key = one.key_for(owner)
        theirs = Responses(one, key).send("I live in Leeds", stream=True)
    with another(store, model) as two:
        stranger, item, asked = two.http(two.key_for(owner and "ana")), theirs.output[0].id, len(model.asked)
        bodies = [
            {"previous_response_id": theirs.id},
            {"conversation": {"id": theirs.id}},
            {"input": [{"type": "item_reference", "id": item}]},
            {"input": [{"id": item}]},
            {"input": [{"type": "reasoning", "id": item, "summary": []}]},
        ]
        tries = [("POST", path, body) for path in ("", "/compact", "/input_tokens") for body in bodies]
        tries += [(method, f"/{theirs.id}", None) for method in ("GET", "DELETE")]
        tries += [("GET", f"/{theirs.id}/input_items", None), ("POST", f"/{theirs.id}/cancel", None)]
        for method, path, body in tries:
            assert stranger.request(method, f"/v1/responses{path}", json=body).status_code == 404, (path, body)
        assert len(model.asked) == asked

        stranger.post("/v1/responses", json={"input": [{"role": "assistant", "id": item, "content": "a"}, user("b")]})
        assert item not in history(model)
        assert Responses(two, key).client.responses.delete(theirs.id) is None


@hosted
def test_a_response_is_its_owners_until_it_is_deleted_or_they_are_erased(server, model):
    api = Responses(server)
    deleted, erased = api.send("hello"), api.send("I live in Leeds")
    api.client.responses.delete(deleted.id)
    assert model.asked[-1] == f"DELETE /v1/responses/{deleted.id}"
    server.z.user("owner").forget("Leeds")
    assert [server.api.get(f"/v1/responses/{one.id}").status_code for one in (deleted, erased)] == [404, 200]
    server.z.user("owner").erase()
    assert server.api.get(f"/v1/responses/{erased.id}").status_code == 404


@hosted
def test_a_conversation_has_memory_and_an_owner(server, model):
    api, stranger = Responses(server), server.http(server.key_for("ana"))
    conversation = api.client.conversations.create().id
    for _ in range(2):
        api.send("yes", conversation=conversation)
    assert transcript(server.api) == ["yes", "OK"] * 2 and "<zhiji-brief>" in model.requests[-1]["instructions"]
    assert server.api.get(f"/v1/conversations/{conversation}/items").status_code == 200
    assert stranger.get(f"/v1/conversations/{conversation}/items").status_code == 404
    assert stranger.post("/v1/responses", json={"input": "hi", "conversation": conversation}).status_code == 404
