"""Responses that go on from earlier ones: who may name which, and the history of those that no host keeps."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from zhiji.brief.placing import type_of
from zhiji.client import Zhiji
from zhiji.errors import NotFoundError
from zhiji.server.proxy.apis.responses import is_reference, items_of, response_in
from zhiji.server.proxy.asker import Asker
from zhiji.server.proxy.briefer import OpenTurn, Said, Thread
from zhiji.server.proxy.held import Held
from zhiji.server.proxy.replies import MISSHAPEN
from zhiji.server.proxy.request import Body, encode
from zhiji.storage.records import Relayed
from zhiji.storage.relayed import NOBODY
from zhiji.types import Request

_CONTENT = ("content", "encrypted_content", "arguments", "output", "input", "action", "result")


@dataclass(frozen=True, slots=True)
class _Past:
    """What an id stands for. `items` come after the host's response `anchor`, if there is one."""

    items: list[Body] = field(default_factory=list)
    anchor: str | None = None
    said: Said | None = None
    removals: int = 0  # the person's count of them before any of this was said

    def size(self) -> int:
        return len(encode({"items": self.items, "words": self.said and self.said.words}))


@dataclass(frozen=True, slots=True)
class Link:
    """A request in which every id is the asker's own, and one that the upstream knows."""

    body: Body
    thread: Thread | None = None
    follows: int | None = None
    removals: int = 0  # as in `_Past`


class Chains:
    """The store holds only whose an id is. What it stands for is `Held`."""

    def __init__(self, z: Zhiji) -> None:
        self._z, self._relayed = z, z.relayed
        self._held = Held(_Past.size)

    def owned(self, asker: Asker, name: str) -> Relayed:
        if record := self._find(asker, [name]).get(name):
            return record
        raise _not_found(name)

    def link(self, asker: Asker, body: Body, field: str = "input") -> Link:
        removals = self._relayed.removals(_owner(asker))
        if items := items_of(body, field):
            resolved = self._resolved(asker, items, removals)
            body = body if resolved == items else body | {field: resolved}
        if isinstance(options := body.get("prompt_cache_options"), dict) and options.get("comparison_response_id"):
            self.owned(asker, str(options["comparison_response_id"]))
        named = [str(name) for name in (body.get("previous_response_id"), _conversation(body)) if name]
        records = [self.owned(asker, name) for name in named]
        if not records:
            return Link(body, removals=removals)
        last = records[0]
        is_ours = last.is_unhosted and bool(body.get("previous_response_id"))
        held = self._get(asker, named[0])
        # What they have had forgotten since must not be sent again. A tool loop cannot be rebuilt, so it ends first.
        if held is None or (held.removals != removals and not _is_tool_step(items)):
            held = self._rebuilt(asker, named[0], last, items, is_ours=is_ours)
        else:
            removals = held.removals
        if is_ours:
            body = {name: value for name, value in body.items() if name != "previous_response_id"}
            body |= {"input": [*held.items, *items_of(body)]}
            if not held.anchor:
                return Link(body, follows=last.number, removals=removals)
            body |= {"previous_response_id": held.anchor}
        return Link(body, Thread(f"{last.number} {named[0]}", held.said), last.number, removals)

    def record(
        self, asker: Asker, link: Link, turn: OpenTurn | None, reply_id: str | None, raw: bytes, *, is_stream: bool
    ) -> None:
        try:
            response = response_in(raw, is_stream=is_stream)
            output = [item for item in response["output"] if isinstance(item.get("id"), str)]
            names = [str(response["id"]), *(item["id"] for item in output), *filter(None, [_conversation(link.body)])]
        except MISSHAPEN:
            return
        # llama.cpp and Ollama speak this API but keep nothing. One leaves out both fields, and the other says so.
        is_hosted = bool(response.get("store", "previous_response_id" in response))
        said = turn.said if turn else None
        if is_hosted or _conversation(link.body):
            self._hold(asker, _conversation(link.body) or names[0], _Past(said=said, removals=link.removals))
        elif link.body.get("store") is not False:
            history = [*items_of(link.body), *response["output"]]
            self._hold(asker, names[0], _Past(history, link.body.get("previous_response_id"), said, link.removals))
            for item in output:
                self._hold(asker, item["id"], _Past([item], removals=link.removals))
        self._relayed.add(
            _owner(asker),
            [_scoped(asker, name) for name in names],
            follows=link.follows,
            is_unhosted=not is_hosted,
            has_turn=turn is not None,
            session=turn and turn.brief.session,
            request=said and said.request.key,
            message_id=turn and turn.brief.message_id,
            reply_id=reply_id,
        )

    def claim(self, asker: Asker, names: list[str]) -> None:
        known = self._find(asker, names)
        if new := [_scoped(asker, name) for name in names if name not in known]:
            self._relayed.add(_owner(asker), new)

    def drop(self, asker: Asker, name: str) -> None:
        self._relayed.drop(_owner(asker), _scoped(asker, name))
        self._hold(asker, name, _Past())

    def _resolved(self, asker: Asker, items: list[Body], removals: int) -> list[Body]:
        """A host looks an item up by its id, so one that is not the asker's must not reach it."""
        records = self._find(asker, [str(item["id"]) for item in items if item.get("id")])
        resolved = []
        for item in items:
            record = records.get(name := str(item.get("id")))
            if not item.get("id") or (record and not (record.is_unhosted and is_reference(item))):
                resolved.append(item)
            elif record:
                resolved += self._referred(asker, name, record, removals)
            elif is_reference(item) or not any(item.get(part) is not None for part in _CONTENT):
                raise _not_found(name)
            else:  # From before Zhiji was put in between, say. Sealed reasoning opens only under its id.
                is_sealed = type_of(item) in ("reasoning", "compaction") and item.get("encrypted_content")
                resolved.append(item if is_sealed else {key: value for key, value in item.items() if key != "id"})
        return resolved

    def _referred(self, asker: Asker, name: str, record: Relayed, removals: int) -> list[Body]:
        if (held := self._get(asker, name)) and (held.removals == removals or not name.startswith("msg_")):
            return held.items
        if name.startswith("fc_") or not record.has_turn:
            raise _lost(name)
        reply = self._texts(asker, [record]).get(record.reply_id) if name.startswith("msg_") else None
        return [{"role": "assistant", "content": reply}] if reply else []

    def _rebuilt(self, asker: Asker, name: str, last: Relayed, new_items: list[Body], *, is_ours: bool) -> _Past:
        """After a restart, or on another worker: from the messages that memory has, which leaves out tool calls."""
        chain = self._relayed.chain(_owner(asker), last) if is_ours else [last]
        texts = self._texts(asker, chain)
        said = (
            Said(texts[last.message_id], Request(last.request)) if last.request and last.message_id in texts else None
        )
        if not is_ours:
            return _Past(said=said)
        if not last.has_turn or _is_tool_step(new_items):
            raise _lost(name)
        roles = {id_: role for one in chain for id_, role in ((one.message_id, "user"), (one.reply_id, "assistant"))}
        return _Past([{"role": role, "content": texts[id_]} for id_, role in roles.items() if id_ in texts], said=said)

    def _texts(self, asker: Asker, records: list[Relayed]) -> dict[str | None, str]:
        sessions = {record.session for record in records if record.message_id}
        return {one.id: one.text for session in sessions for one in asker.user(self._z).history.messages(session)}

    def _find(self, asker: Asker, names: Iterable[str]) -> dict[str, Relayed]:
        scoped = {_scoped(asker, name): name for name in names}
        found = self._relayed.find(_owner(asker), scoped) if scoped else {}
        return {scoped[name]: record for name, record in found.items()}

    def _get(self, asker: Asker, name: str) -> _Past | None:
        return self._held.get((_owner(asker), _scoped(asker, name)))

    def _hold(self, asker: Asker, name: str, held: _Past) -> None:
        self._held.put((_owner(asker), _scoped(asker, name)), held)


def _is_tool_step(items: list[Body]) -> bool:
    return any("call_id" in item for item in items)


def _owner(asker: Asker) -> str:
    return asker.user_id or NOBODY


def _scoped(asker: Asker, name: str) -> str:
    """What was made for nobody belongs to the key."""
    return name if asker.user_id else f"{asker.key_id} {name}"


def _conversation(body: Body) -> str | None:
    named = body.get("conversation")
    named = named.get("id") if isinstance(named, dict) else named
    return str(named) if named else None


def _not_found(name: str) -> NotFoundError:
    return NotFoundError(f"This person has no response, item or conversation with the id {name!r:.100}.")


def _lost(name: str) -> NotFoundError:
    return NotFoundError(
        f"The upstream keeps no responses, and this server no longer holds {name!r:.100}. "
        "Send the whole conversation in `input`, with `store` set to false."
    )
