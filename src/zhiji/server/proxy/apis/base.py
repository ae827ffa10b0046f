"""What an API's adapter does. The defaults are those of chat completions."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar

from zhiji.brief.placing import with_brief_at
from zhiji.models.chat import ChatMessage
from zhiji.models.sse import field_of
from zhiji.server.proxy.replies import Reply, event_in
from zhiji.server.proxy.request import Body, claimed_user, parse_body
from zhiji.server.proxy.translation.writer import Writer


class Api(ABC):
    path: ClassVar[str]

    def parse(self, raw: bytes) -> Body:
        return parse_body(raw)

    def claimed_user(self, body: Body) -> str | None:
        return claimed_user(body)

    def messages(self, body: Body) -> list[ChatMessage]:
        """The chat as memory reads it, with any system text as a message."""
        return list(body["messages"])

    def with_brief(self, body: Body, index: int | None, brief_text: str) -> Body:
        """`index` is the place of the person's message in `messages`. Only a chained request can be without one."""
        assert index is not None
        return body | {"messages": with_brief_at(body["messages"], index, brief_text)}

    def upstream_headers(self, sent: Mapping[str, str], key: str | None) -> dict[str, str]:
        """What the upstream needs besides its key as a bearer token. `sent` are the client's headers."""
        return {}

    def mended(self, body: Body, complaint: str) -> Body | None:
        """The request to send instead, where the upstream's complaint is about something that Zhiji did."""
        return None

    def is_error(self, line: bytes) -> bool:
        return field_of(line, b"event") == b"error" or bool(event_in(line).get("error"))

    @abstractmethod
    def is_end(self, line: bytes) -> bool:
        """Whether a stream's last event starts with this line."""

    @abstractmethod
    def read_reply(self, raw: bytes, *, is_stream: bool) -> Reply | None:
        """None for a reply that failed or was cut off. One of another shape may raise any of `MISSHAPEN`."""

    @abstractmethod
    def fixed_reply(self, body: Body, text: str, sent: bytes = b"") -> bytes:
        """A reply that no model wrote: a whole body, or what ends a stream of which `sent` has gone out."""

    @abstractmethod
    def failure(self, message: str, sent: bytes) -> bytes:
        """The event that ends a stream with an error."""


class TranslatableApi(Api):
    """One that can be served from an upstream's chat completions. Its streams have named events."""

    endings: ClassVar[tuple[str, ...]]

    @abstractmethod
    def to_chat(self, body: Body) -> Body:
        """Raises `InvalidInputError` for what chat completions cannot say."""

    @abstractmethod
    def writer(self, body: Body, sent: bytes = b"") -> Writer: ...

    def needs_upstream_state(self, body: Body) -> bool:
        """Then a 404 is about what the request names, and not about the route."""
        return False

    def is_end(self, line: bytes) -> bool:
        return is_event(line, self.endings)

    def fixed_reply(self, body: Body, text: str, sent: bytes = b"") -> bytes:
        writer = self.writer(body, sent)
        events = writer.write("text", text) + writer.finish([], "stop", {})
        return events if body.get("stream") else writer.whole()

    def failure(self, message: str, sent: bytes) -> bytes:
        return self.writer({}, sent).fail(message)


def is_event(line: bytes, names: tuple[str, ...]) -> bool:
    """Some hosts name an event only in its data."""
    return any(
        name.encode() in line and name in (field_of(line, b"event").decode("latin-1"), event_in(line).get("type"))
        for name in names
    )
