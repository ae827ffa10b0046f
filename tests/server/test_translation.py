"""What an upstream that speaks only chat completions is sent, and what is made of its answer."""

import pytest
from openai.types.responses import ResponseStreamEvent
from pydantic import TypeAdapter

from sdks import SCHEMA, Messages, Responses, each_sdk, streamed_or_not
from serving import Served, said, transcript, user
from serving import server as server

OFF = {"X-Zhiji-Memory": "off"}
PNG = "data:image/png;base64,AAAA"
IMAGE = {"type": "image_url", "image_url": {"url": PNG}}
CALL = {"id": "c", "type": "function", "function": {"name": "web_search", "arguments": '{"query": "茶"}'}}
AS_CHAT = {
    "model": "scripted",
    "max_tokens": 16,
    "tools": [{"type": "function", "function": {"name": "web_search", "parameters": SCHEMA}}],
    "tool_choice": {"type": "function", "function": {"name": "web_search"}},
    "response_format": {"type": "json_schema", "json_schema": {"name": "output", "schema": SCHEMA}},
    "messages": [
        {"role": "system", "content": "Be kind.\nBe brief."},
        user([{"type": "text", "text": "What is this?"}, IMAGE]),
        said("Let me look.") | {"tool_calls": [CALL]},
        {"role": "tool", "tool_call_id": "c", "content": "Tea"},
        user([IMAGE]),
    ],
}


def streaming(*choices, usage=None):
    def write(response, body):
        response.start_stream()
        for choice in choices:
            response.send_event({"choices": [choice]})
        response.send_event({"choices": [], "usage": usage})

    return write


def test_a_responses_request_becomes_chat_completions(server, model):
    api, image = Responses(server, headers=OFF), {"type": "input_image", "image_url": PNG}
    items = [
        user([{"type": "input_text", "text": "What is this?"}, image]),
        {"role": "developer", "content": "Be brief."},
        said([{"type": "output_text", "text": "Let me look."}]),
        {"type": "function_call", "call_id": "c", **CALL["function"]},
        {"type": "function_call_output", "call_id": "c", "output": [{"type": "input_text", "text": "Tea"}, image]},
    ]
    api.send(
        items,
        system="Be kind.",
        tools=api.tools(),
        tool_choice={"type": "function", "name": "web_search"},
        max_output_tokens=16,
        text={"format": {"type": "json_schema", "name": "output", "schema": SCHEMA}},
    )
    assert model.requests == [AS_CHAT]


def test_a_messages_request_becomes_chat_completions(server, model):
    api = Messages(server, headers=OFF)
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}}
    use = {"type": "tool_use", "id": "c", "name": "web_search", "input": {"query": "茶"}}
    messages = [
        user([{"type": "text", "text": "What is this?", "cache_control": {"type": "ephemeral"}}, image]),
        said([{"type": "text", "text": "Let me look."}, use]),
        user([{"type": "tool_result", "tool_use_id": "c", "content": [{"type": "text", "text": "Tea"}, image]}]),
    ]
    api.send(
        messages,
        system=[{"type": "text", "text": "Be kind."}, {"type": "text", "text": "Be brief."}],
        tools=api.tools(),
        tool_choice={"type": "tool", "name": "web_search"},
        output_config={"format": {"type": "json_schema", "schema": SCHEMA}},
    )
    assert model.requests == [AS_CHAT]


@pytest.mark.parametrize(
    ("sdk", "fields", "cause"),
    [
        (Responses, {"tools": [{"type": "web_search"}]}, "web_search"),
        (Responses, {"background": True}, "background"),
        (Responses, {"said": [user([{"type": "input_file", "file_id": "f"}])]}, "uploaded file"),
        (Responses, {"said": [user("hi"), {"type": "function_call"}]}, "call_id"),
        (Messages, {"tools": [{"type": "bash_20250124", "name": "bash"}]}, "bash_20250124"),
        (Messages, {"said": [user([{"type": "document", "source": {"type": "base64"}}])]}, "document"),
        (Messages, {"said": [user(7)]}, "wrong type"),
    ],
)
def test_what_cannot_be_translated_is_refused_by_name(server, model, sdk, fields, cause):
    with pytest.raises(sdk.errors.BadRequestError, match=cause):
        sdk(server, headers=OFF).send(**{"said": "hi"} | fields)
    assert not model.requests


@each_sdk
def test_reasoning_and_calls_without_an_index_survive_a_tool_loop(server, model, sdk):
    api, second = sdk(server), CALL | {"id": "d"}
    deltas = [{"reasoning_content": "h"}, {"reasoning_content": "m"}, {"tool_calls": [CALL]}, {"tool_calls": [second]}]
    usage = {"prompt_tokens": 7, "completion_tokens": 3}
    model.handler = streaming(*({"delta": delta} for delta in deltas), {"finish_reason": "stop"}, usage=usage)
    calling = api.send("hi", stream=True, tools=api.tools())
    assert (calling.usage.input_tokens, calling.usage.output_tokens) == (7, 3)
    model.handler = None
    api.send([user("hi"), *api.answered(calling, "Tea")], tools=api.tools())
    assert model.requests[-1]["messages"][1] == said("") | {"reasoning_content": "hm", "tool_calls": [CALL, second]}


def test_every_event_of_a_translated_response_has_the_sdks_shape(server, model):
    deltas = [{"reasoning_content": "hm"}, {"content": "Well"}, {"tool_calls": [CALL]}]
    model.handler = streaming(*({"delta": delta} for delta in deltas), {"finish_reason": "length"})
    lines = server.api.post("/v1/responses", json={"input": "hi", "stream": True}).text.splitlines()
    events = [TypeAdapter(ResponseStreamEvent).validate_json(line[6:]) for line in lines if line.startswith("data: ")]
    assert [event.sequence_number for event in events] == list(range(len(events)))
    assert [item.type for item in events[-1].response.output] == ["reasoning", "message", "function_call"]
    assert events[-1].response.incomplete_details.reason == "max_output_tokens"


@each_sdk
def test_a_stream_that_just_stops_is_an_error(server, model, sdk):
    model.handler = streaming({"delta": {"content": "Half a"}})
    with pytest.raises(sdk.errors.APIError, match="cut off"):
        sdk(server).send("hi", stream=True)
    assert transcript(server.api) == ["hi"]


@each_sdk
def test_a_host_that_answers_a_stream_with_json_still_streams(server, model, sdk):
    model.handler = lambda response, body: response.send_json({"choices": [{"message": said("Hello")}]})
    api = sdk(server)
    assert api.text(api.send("hi", stream=True)) == "Hello" and transcript(server.api) == ["hi", "Hello"]


@streamed_or_not
def test_a_host_that_wants_another_name_for_the_token_limit_gets_it(server, model, stream):
    def refuse(response, body):
        model.handler = None
        response.send_json({"error": {"message": "Use 'max_completion_tokens' instead."}}, 400)

    model.handler = refuse
    Messages(server).send("hi", stream)
    assert model.requests[-1]["max_completion_tokens"] == 16 and "max_tokens" not in model.requests[-1]


@pytest.mark.parametrize(
    ("translate", "paths"),
    [
        ("auto", ["responses", "chat/completions", "chat/completions"]),
        ("always", ["chat/completions"] * 2),
        ("never", ["responses"] * 2),
    ],
)
def test_a_missing_route_is_tried_once_unless_the_setting_decides(store, model, translate, paths):
    with Served(store, upstream=model.url, translate=translate, deepen=False, focus="never") as served:
        for _ in range(2):
            response = served.api.post("/v1/responses", json={"input": "hi"})
    assert model.asked == [f"POST /v1/{path}" for path in paths]
    assert ("X-Zhiji-Translated" in response.headers) == (translate != "never")
