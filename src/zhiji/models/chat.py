"""A client for any OpenAI-compatible chat endpoint."""

import json
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from zhiji.errors import ChatModelError
from zhiji.models.call import Call
from zhiji.models.hosts import authorization, endpoint, fault_of, http_client
from zhiji.models.sse import DONE, field_of, lines_of

if TYPE_CHECKING:
    import httpx

T = TypeVar("T")
ChatMessage = dict[str, Any]

_PATIENCE_SECONDS = 120.0
_PROBE_SECONDS = 60.0
_SHOWN_CHARACTERS = 300
_REASONS = {401: "key_refused", 403: "key_refused", 404: "not_found", 405: "not_found", 429: "busy", 503: "busy"}
# Some chat templates put the opening tag in the prompt, so that the reply has only the closing one.
_THINKING = re.compile(r"^\s*<think>.*?(</think>|$)|^(?:(?!<think>).)*?</think>(?!`)", re.DOTALL)
_OPENING = re.compile(r"[{\[]")
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]|\\.)*+"?|[{}\[\]]', re.DOTALL)


def without_thinking(reply: str) -> str:
    return _THINKING.sub("", reply).strip()


def content_text(content: object) -> str:
    """Mistral's reasoning models send a list of parts, with their thinking among them."""
    parts = content if isinstance(content, list) else [content]
    texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
    return "".join(text for text in texts if isinstance(text, str))


class _TemperatureRefusedError(ChatModelError):
    """Reasoning models take only their default."""


@dataclass(frozen=True)
class ChatModel:
    url: str
    name: str | None = None
    key: str | None = field(default=None, repr=False)

    def stream(
        self,
        messages: Sequence[ChatMessage],
        *,
        temperature: float | None = None,
        deadline: float | None = None,
        call: Call | None = None,
    ) -> Iterator[str]:
        """`deadline` bounds the whole call, in seconds. Closing the iterator cancels it, as does `call`."""
        try:
            for text, reason in self._deltas(messages, temperature, deadline, call):
                if call and reason:
                    call.finish_reason = reason
                if text:
                    yield text
        except _TemperatureRefusedError:
            yield from self.stream(messages, deadline=deadline, call=call)

    def _deltas(
        self,
        messages: Sequence[ChatMessage],
        temperature: float | None,
        deadline: float | None,
        call: Call | None = None,
    ) -> Iterator[tuple[str, str | None]]:
        """Each piece of text, with the reason for finishing once there is one."""
        body = {"model": self.name, "messages": messages, "stream": True, "temperature": temperature}
        began = progressed = time.monotonic()
        with self._post({name: value for name, value in body.items() if value is not None}, deadline, call) as response:
            finished = False
            for line in lines_of(response.iter_bytes()):
                if deadline and time.monotonic() - began > deadline:
                    raise ChatModelError(f"The chat model took longer than {deadline:g} s.", "timeout")
                if time.monotonic() - progressed > _PATIENCE_SECONDS:  # Keep-alives defeat the socket's own limit.
                    raise ChatModelError(f"The chat model wrote nothing for {_PATIENCE_SECONDS:g} s.", "timeout")
                if not (data := field_of(line)):
                    continue
                if data == DONE:
                    return
                delta, reason = self._delta(data)
                finished |= bool(reason)
                yield content_text(delta.get("content")), reason
                if any(value for name, value in delta.items() if name != "role"):  # Reasoning is progress too.
                    progressed = time.monotonic()
            if not finished:
                raise ChatModelError("The chat model's reply was cut off.", "cut_off")

    def complete(
        self, messages: Sequence[ChatMessage], *, temperature: float | None = None, deadline: float | None = None
    ) -> str:
        return without_thinking("".join(self.stream(messages, temperature=temperature, deadline=deadline)))

    def probe(self) -> None:
        """Raises `ChatModelError` unless the model begins a reply."""
        next(self.stream([{"role": "user", "content": "Hi"}], deadline=_PROBE_SECONDS), None)

    def without_key(self, text: str) -> str:
        """Some hosts repeat a key that they refuse."""
        return text.replace(self.key, "[key]") if self.key else text

    def ask_json(self, prompt: str, shape: type[T], *, deadline: float | None = None) -> T | None:
        """None when the answer was cut off, or is no `shape` even without the fences and prose of small models."""
        import json_repair

        deltas = list(self._deltas([{"role": "user", "content": prompt}], None, deadline))
        answer = _whole_json(without_thinking("".join(text for text, _ in deltas)))
        if answer is None or any(reason == "length" for _, reason in deltas):
            return None
        try:
            return msgspec.convert(json_repair.loads(answer), shape, strict=False)
        except (msgspec.ValidationError, ValueError, RecursionError):
            return None

    def _delta(self, data: bytes) -> tuple[dict[str, Any], str | None]:
        try:
            event = json.loads(data)
            if event.get("error"):
                detail = self.without_key(str(event["error"]))[:_SHOWN_CHARACTERS]
                raise ChatModelError(f"The chat model failed mid-reply: {detail}")
            choice = (event.get("choices") or [{}])[0]
            return dict((choice.get("delta") or {}).items()), choice.get("finish_reason")
        except (ValueError, AttributeError, LookupError, TypeError, RecursionError) as error:
            raise ChatModelError("The chat model's stream is not in the OpenAI format.", "malformed") from error

    @contextmanager
    def _post(self, body: dict[str, Any], deadline: float | None, call: Call | None) -> Iterator["httpx.Response"]:
        import httpx

        url, headers = endpoint(self.url, "chat/completions"), authorization(self.key, self.url)
        client, extensions = (http_client(reuses=False), {"trace": call.trace}) if call else (http_client(), None)
        try:
            with client.stream(
                "POST", url, json=body, headers=headers, timeout=deadline or _PATIENCE_SECONDS, extensions=extensions
            ) as response:
                if not response.is_success:
                    detail = self.without_key(response.read().decode(errors="replace"))[:_SHOWN_CHARACTERS]
                    status = response.status_code
                    is_temperature = status == 400 and "temperature" in body and "temperature" in detail
                    refusal = _TemperatureRefusedError if is_temperature else ChatModelError
                    raise refusal(f"The chat model answered {status}: {detail}", _REASONS.get(status, "failed"))
                yield response
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            reason = "timeout" if isinstance(error, httpx.ReadTimeout) else "unreachable"
            raise ChatModelError(f"Cannot reach the chat model at {self.url} ({fault_of(error)}).", reason) from error
        except UnicodeError:
            raise ChatModelError("The chat model's URL or key has a character that HTTP cannot carry.") from None


def _whole_json(answer: str) -> str | None:
    """The longest bracketed stretch. None if one is left open, since repairing that would invent its end."""
    stretches, end = [], 0
    while opening := _OPENING.search(answer, end):
        depth = 0
        for token in _STRING_OR_BRACKET.finditer(answer, opening.start()):
            depth += (token[0] in ("{", "[")) - (token[0] in ("}", "]"))
            if depth == 0:
                break
        else:
            return None
        stretches.append(answer[opening.start() : (end := token.end())])
    return max(stretches, key=len, default=None)
