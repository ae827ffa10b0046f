"""Recognises each item of an export, and hands it to the part of Zhiji that takes it."""

import os
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from typing import IO, Any

from zhiji.errors import InvalidInputError, TooLargeError
from zhiji.integrations.openclaw import file_reader as openclaw
from zhiji.integrations.openclaw.pieces import INSIGHTS
from zhiji.recall.indexer import Progress
from zhiji.text.inputs import clean_field
from zhiji.transfer.chat_formats import OPEN_WEBUI, Chats
from zhiji.transfer.files import ZIP_FAULTS, File, json_files
from zhiji.transfer.json_items import Unusable, read_document, read_items
from zhiji.transfer.report import Imported, Skips
from zhiji.transfer.times import UNDATED, read_time
from zhiji.types import Message, Role
from zhiji.user import User

# Exports list the newest chat first, and history is best learnt in order, so this much is read ahead and sorted.
_WINDOW_MESSAGES = 100_000
_WINDOW_CHARACTERS = 50_000_000
_BATCH_MESSAGES = 2000
_FOREIGN_AFTER = 1000
_FORMATS = (
    "an export of ChatGPT, Claude, DeepSeek, Gemini, Open WebUI or Zhiji, OpenAI-style messages, a mem0 dump or "
    "OpenClaw's profile"
)


def import_history(
    user: User, source: str | os.PathLike[str] | IO[bytes], *, progress: Progress | None = None, name: str = "upload"
) -> Imported:
    """Imports a file, a folder or a ZIP. Run it again after an interruption: nothing is added twice.

    `progress` is told how many messages are done, of those read so far. An open file is seekable, and `name` names it.
    """
    with user.transfer.importing():
        return _import(user, source, _Run(user, progress or (lambda done, total: None)), name)


def _import(user: User, source: str | os.PathLike[str] | IO[bytes], run: "_Run", name: str) -> Imported:
    before = {fact.id for fact in user.facts()}
    origin = Path(source).expanduser().resolve() if isinstance(source, str | os.PathLike) else source
    if isinstance(origin, Path):
        name = f"{INSIGHTS}/{origin.name}" if origin.parent.name == INSIGHTS else origin.name
    try:
        with ExitStack() as stack:
            for file in json_files(origin, name, stack, run.skips):
                run.read(file)
    except OSError as error:
        raise InvalidInputError(f"Cannot read {error.filename or name}: {error.strerror or error}.") from None
    causes = "".join(f" {skipped.first}: {skipped.reason}" for skipped in run.skips.all()[:3]) or " It holds no items."
    if not run.formats:
        raise InvalidInputError(f"{name} is not {_FORMATS}.{causes}")
    run.finish()
    if not (run.added or run.known or run.formats.keys() & {"Zhiji", "OpenClaw"}):
        raise InvalidInputError(
            f"{name} looks like {' and '.join(run.formats)}'s, but nothing in it could be imported.{causes}"
        )
    learnt = tuple(fact for fact in user.facts() if fact.id not in before)
    return Imported(tuple(run.formats), run.added, run.known, learnt, run.skips.all())


class _Run:
    def __init__(self, user: User, progress: Progress) -> None:
        self._user, self._progress = user, progress
        self.skips = Skips()
        self.formats: dict[str, None] = {}
        self.added = self.known = 0
        self._window: list[Message] = []
        self._characters = 0
        self._accounts: set[str] = set()
        self._memories: dict[str, list[tuple[datetime, str]]] = defaultdict(list)

    def read(self, file: File) -> None:
        try:
            if daily := openclaw.daily_file(file.name):
                self.skips.place = file.name
                self._take_openclaw(daily, read_document(file.open()))
            else:
                self._read_items(file)
        except InvalidInputError as error:
            stored = f" The {self.added:,} messages before that are stored." if self.added else ""
            raise type(error)(f"Cannot import {file.name}. {error}{stored}") from None
        except ZIP_FAULTS as error:
            raise InvalidInputError(f"Cannot import {file.name}. Its ZIP is damaged ({error}).") from None

    def finish(self) -> None:
        memories = self._own_memories()
        self._flush()
        for done, (at, text) in enumerate(sorted(memories), 1):
            is_new = self._user.transfer.add_paraphrase(text, at)
            self._count(is_new, not is_new)
            self._progress(done, len(memories))

    def _read_items(self, file: File) -> None:
        chats, is_known = Chats(self.skips), False
        for count, (place, item) in enumerate(read_items(file.open(), file.name), 1):
            self.skips.place = f"{file.name}, {place}"
            is_known |= self._take(item, chats)
            if count == _FOREIGN_AFTER and not is_known:
                return

    def _take(self, item: object, chats: Chats) -> bool:
        """Whether it is in a format that Zhiji knows."""
        if isinstance(item, list) and any(isinstance(inner, dict) and "role" in inner for inner in item):
            item = {"messages": item}
        if isinstance(item, dict) and "zhiji_export" in item:
            self._restore(item)
        elif isinstance(item, dict) and (file := openclaw.file_of(item)):
            self._take_openclaw(file, item)
        elif isinstance(item, dict) and (found := self._reader(item, chats)):
            self.formats[found[0]] = None
            if found[0] == OPEN_WEBUI:
                self._require_one_account(item)
            try:
                self._queue(found[1](item))
            except InvalidInputError as error:
                self.skips.add(error)
        else:
            self.skips.add(item.reason if isinstance(item, Unusable) else "Not a conversation, message or memory.")
            return False
        if len(self._window) >= _WINDOW_MESSAGES or self._characters >= _WINDOW_CHARACTERS:
            self._flush()
        return True

    def _reader(self, item: dict[str, Any], chats: Chats) -> tuple[str, Callable[[Any], list[Message]]] | None:
        if isinstance(item.get("memory"), str) and item.keys() & {"id", "hash", "created_at"}:
            return "mem0", self._hold_memory
        return chats.reader_of(item)

    def _require_one_account(self, chat: dict[str, Any]) -> None:
        self._accounts.update(map(str, filter(None, [chat.get("user_id")])))
        if len(self._accounts) > 1:
            raise InvalidInputError("It holds several people's chats. Export your own, under Settings, Data Controls.")

    def _queue(self, messages: list[Message]) -> None:
        self._window += messages
        self._characters += sum(len(message.text) for message in messages)

    def _flush(self) -> None:
        """Batches leave the window as they are stored, so the text is never held twice."""
        waiting, self._window, self._characters = self._window, [], 0
        waiting.sort(key=lambda message: message.at)
        total = self.added + self.known + len(waiting)
        while waiting:
            ends = (end for end in range(_BATCH_MESSAGES, len(waiting)) if waiting[end].role == Role.USER)
            batch = waiting[: next(ends, len(waiting))]  # A reply stays with its message.
            del waiting[: len(batch)]
            observed = self._user.observe(
                batch, progress=lambda done, _: self._progress(self.added + self.known + done, total)
            )
            self._count(observed.added, observed.skipped)

    def _restore(self, export: dict[str, Any]) -> None:
        self.formats["Zhiji"] = None
        restored = self._user.transfer.restore(export, self._progress)
        self._count(restored.added, restored.known)
        for reason in restored.refused:
            self.skips.add(reason)

    def _take_openclaw(self, file: str, document: object) -> None:
        if isinstance(document, Unusable):
            raise TooLargeError(document.reason)
        self.formats["OpenClaw"] = None
        for outcome in openclaw.import_file(self._user, file, document):
            if isinstance(outcome, str):
                self.skips.add(outcome)
            else:
                self._count(outcome, not outcome)

    def _hold_memory(self, memory: dict[str, Any]) -> list[Message]:
        at = read_time(memory.get("updated_at") or memory.get("created_at")) or UNDATED
        self._memories[str(memory.get("user_id") or "")].append((at, clean_field(memory["memory"], "memory")))
        return []

    def _own_memories(self) -> list[tuple[datetime, str]]:
        """One dump can hold many people, who must not be mixed."""
        if len(self._memories) <= 1:
            return next(iter(self._memories.values()), [])
        named = sorted(filter(None, self._memories))
        own = named[0] if len(named) == 1 else self._user.id
        if own not in named:
            raise InvalidInputError(
                f"The mem0 dump holds {len(named)} people ({', '.join(named):.200}) and none is {own!r}. "
                "Import it as one of them, or dump one user_id."
            )
        others = sum(len(memories) for owner, memories in self._memories.items() if owner != own)
        self.skips.add("Memory of another user_id or of an agent.", others)
        return self._memories[own]

    def _count(self, added: int, known: int) -> None:
        self.added += added
        self.known += known
