"""The Responses and Messages APIs through their makers' SDKs, behind one face, so that a test is written once."""

import json

import anthropic
import openai
import pytest

SCHEMA = {"type": "object", "properties": {"query": {"type": "string"}}}


class Responses:
    name, errors = "responses", openai

    def __init__(self, served, key=None, headers=None):
        self.client = served.openai(key, headers)

    def send(self, said, stream=False, system=openai.omit, **fields):
        fields |= {"model": "zhiji", "input": said, "instructions": system}
        if not stream:
            return self.client.responses.create(**fields)
        with self.client.responses.stream(**fields) as events:
            text = "".join(event.delta for event in events if event.type == "response.output_text.delta")
            response = events.get_final_response()
        assert text.endswith(response.output_text)
        return response

    def text(self, response):
        return response.output_text

    def tools(self):
        return [{"type": "function", "name": "web_search", "parameters": SCHEMA, "strict": False}]

    def call(self, response):
        return response.output[-1].name, json.loads(response.output[-1].arguments)

    def answered(self, response, result):
        own = [item.to_dict(exclude_none=True) for item in response.output]
        return [*own, {"type": "function_call_output", "call_id": response.output[-1].call_id, "output": result}]

    def naming(self, user_id):
        return {"safety_identifier": user_id}


class Messages:
    name, errors = "messages", anthropic

    def __init__(self, served, key=None, headers=None):
        self.client = anthropic.Anthropic(
            base_url=served.url, api_key=key or served.key, default_headers=headers, max_retries=0
        )

    def send(self, said, stream=False, **fields):
        said = [{"role": "user", "content": said}] if isinstance(said, str) else said
        fields = {"model": "zhiji", "messages": said, "max_tokens": 16} | fields
        if not stream:
            return self.client.messages.create(**fields)
        with self.client.messages.stream(**fields) as events:
            return events.get_final_message()

    def text(self, message):
        return "".join(block.text for block in message.content if block.type == "text")

    def tools(self):
        return [{"name": "web_search", "input_schema": SCHEMA}]

    def call(self, message):
        assert message.stop_reason == "tool_use"
        return message.content[-1].name, message.content[-1].input

    def answered(self, message, result):
        block = {"type": "tool_result", "tool_use_id": message.content[-1].id, "content": result}
        return [{"role": "assistant", "content": message.content}, {"role": "user", "content": [block]}]

    def naming(self, user_id):
        return {"metadata": {"user_id": user_id}}


each_sdk = pytest.mark.parametrize("sdk", [Responses, Messages])
streamed_or_not = pytest.mark.parametrize("stream", [False, True])
