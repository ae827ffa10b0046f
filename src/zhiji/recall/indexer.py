"""Gives messages their traces: the rest of long ones, rewritten ones, and all of them after a change of encoder."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import islice

from msgspec import structs

from zhiji.errors import InvalidInputError
from zhiji.models.embeddings import RemoteEncoder
from zhiji.models.encoder import Encoder, TextEncoder, load_encoder
from zhiji.reader.passage import Passage, read_passages
from zhiji.recall.fact_meanings import fact_trace
from zhiji.recall.trace import trace_of
from zhiji.resources import Resources
from zhiji.settings import Settings
from zhiji.storage.account import Account
from zhiji.storage.background import Background
from zhiji.storage.fact_index import local_day
from zhiji.storage.records import IndexedWith, StoredFact, StoredMessage, Unread
from zhiji.storage.shard import Shard
from zhiji.storage.timeline import rewrite

TURN_TOKENS = 512
# Past this, a message is found by its words alone.
MESSAGE_TOKENS = 32_768
_BATCH = 64

Progress = Callable[[int, int], None]


class Indexer:
    def __init__(self, settings: Settings, resources: Resources) -> None:
        if settings.recall_encoder_url and not settings.recall_encoder:
            raise InvalidInputError("recall_encoder_url is set, so recall_encoder must name the model to ask it for.")
        self._settings, self._resources = settings, resources
        self.background = Background()

    @cached_property
    def encoder(self) -> Encoder:
        return load_encoder(self._settings)

    @cached_property
    def _recall_encoder(self) -> TextEncoder:
        settings = self._settings
        if settings.recall_encoder and settings.recall_encoder_url:
            key = settings.recall_encoder_key and settings.recall_encoder_key.get_secret_value()
            return RemoteEncoder(settings.recall_encoder_url, settings.recall_encoder, key or None)
        return load_encoder(settings, settings.recall_encoder)

    def read(self, texts: Sequence[str], max_tokens: int = TURN_TOKENS) -> list[Passage]:
        return read_passages(self.encoder, texts, max_tokens)

    def for_recall(self, passages: list[Passage], max_tokens: int = TURN_TOKENS) -> list[Passage]:
        """The same passages, unless recall has an encoder of its own."""
        if not self._settings.recall_encoder:
            return passages
        encodings = self._recall_encoder.encode([passage.folded for passage in passages], max_tokens)
        return [replace(passage, encoding=encoding) for passage, encoding in zip(passages, encodings, strict=True)]

    def for_facts(self, searchable: Passage) -> Passage:
        """Facts are always traced with the built-in encoder."""
        return self.read([searchable.text])[0] if self._settings.recall_encoder else searchable

    def searchable(self, text: str) -> Passage:
        """For a text that only recall reads, such as a query or a reply."""
        return read_passages(self._recall_encoder, [text], TURN_TOKENS)[0]

    def retraced(self, fact: StoredFact) -> StoredFact:
        """With a trace of the quote that it has now."""
        (passage,) = self.read([fact.said.quote])
        return structs.replace(fact, trace=fact_trace(self._resources, passage, fact.attribute, fact.said))

    @contextmanager
    def adding(self, account: Account) -> Iterator[Shard]:
        """A write that adds a message. What it leaves unread is then read in the background."""
        with account.write() as shard:
            self.adopt(shard)
            yield shard
            is_behind = self.is_behind(shard)
        if is_behind:
            self.background.run(self._step_on, account)

    def adopt(self, shard: Shard) -> None:
        """Call before a write adds or searches traces. Those of another encoder are queued to be made again."""
        if self.is_foreign(shard):
            shard.put(IndexedWith(encoder=self._settings.recall_encoder))
            for message in shard.table(StoredMessage):
                rewrite(shard, message)

    def is_behind(self, shard: Shard) -> bool:
        return len(shard.table(Unread)) > 0 or (self.is_foreign(shard) and len(shard.table(StoredMessage)) > 0)

    def catch_up(self, account: Account, progress: Progress | None = None) -> None:
        """Each batch is a transaction of its own, so an interrupted run resumes where it stopped."""
        done = 0
        while (step := self._step(account)) != (0, 0):
            done += step[0]
            if progress:
                progress(done, done + step[1])

    def _step_on(self, account: Account) -> None:
        """A batch at a time, so that people take turns and closing need not wait long."""
        _, left = self._step(account)
        if left:
            self.background.run(self._step_on, account)

    def _step(self, account: Account) -> tuple[int, int]:
        """Reads one batch. Returns how many messages it took and how many are left."""
        with account.read() as shard:
            if not self.is_behind(shard):
                return 0, 0
            batch = [shard.table(StoredMessage)[unread.id] for unread in islice(shard.table(Unread), _BATCH)]
        passages = read_passages(self._recall_encoder, [message.visible for message in batch], MESSAGE_TOKENS)
        with account.write() as shard:
            self.adopt(shard)
            for seen, passage in zip(batch, passages, strict=True):
                message = shard.table(StoredMessage).get(seen.id)
                if message and message.visible == passage.text:  # It may have been hidden or forgotten meanwhile.
                    day = local_day(shard, self._settings, message.at)
                    shard.update(message, trace=trace_of(self._resources, passage, day))
                    shard.delete(Unread(id=message.id))
            return len(batch), len(shard.table(Unread))

    def is_foreign(self, shard: Shard) -> bool:
        return shard.state(IndexedWith).encoder != self._settings.recall_encoder
