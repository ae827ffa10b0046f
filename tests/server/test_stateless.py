"""The routes that clients call beside a chat."""

import anthropic
import openai
import pytest

from sdks import Messages
from serving import server as server
from serving import transcript, user


def test_embeddings_are_relayed_and_teach_nothing(server, model):
    model.handler = lambda response, body: response.send_json({"data": [{"index": 0, "embedding": [0.5]}]})
    assert server.openai().embeddings.create(model="e", input="I live in Leeds").data[0].embedding == [0.5]
    assert (model.asked, model.requests[0]["model"], transcript(server.api)) == (["POST /v1/embeddings"], "e", [])


def test_audio_goes_both_ways_untouched(server, model):
    sound = bytes(range(256)) * 300

    def speak(response, body):
        response.send_response(200)
        response.send_header("Content-Type", "audio/mpeg")
        response.end_headers()
        response.wfile.write(sound)

    model.handler = speak
    assert server.openai().audio.speech.create(model="s", voice="v", input="hi").content == sound
    model.handler = lambda response, body: response.send_json({"text": "hi"})
    assert server.openai().audio.transcriptions.create(model="t", file=("a.mp3", sound)).text == "hi"
    assert sound in model.requests[-1] and model.headers[-1].get_boundary().encode() in model.requests[-1]


def test_one_model_is_found_in_the_list(server):
    models = server.openai().models
    assert [models.retrieve(name).id for name in ("zhiji", "scripted")] == ["zhiji", "scripted"]
    assert [listed.id for listed in Messages(server).client.models.list()] == ["zhiji", "scripted"]
    with pytest.raises(openai.NotFoundError, match="a/b"):
        models.retrieve("a/b")


def test_tokens_are_counted_by_the_upstream_without_a_turn(server, model):
    def count():
        return Messages(server).client.messages.count_tokens(model="zhiji", messages=[user("I live in Leeds")])

    with pytest.raises(anthropic.NotFoundError, match="upstream does not have"):
        count()
    model.speaks = {"messages", "responses"}
    model.handler = lambda response, body: response.send_json({"input_tokens": 5})
    assert count().input_tokens == 5
    assert server.openai().responses.input_tokens.count(model="zhiji", input="I live in Leeds").input_tokens == 5
    assert [request["model"] for request in model.requests] == ["scripted"] * 2 and transcript(server.api) == []
