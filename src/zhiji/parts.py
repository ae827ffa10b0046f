"""The long-lived parts of an open store, which `Zhiji` makes once and `User` hands to each feature."""

from datetime import UTC, datetime

from zhiji.messages.second_reading import SecondReading
from zhiji.models.connection import ChatModels
from zhiji.privacy.masker import Masker
from zhiji.reader.passage import Context
from zhiji.reader.reading import Reader
from zhiji.recall.indexer import Indexer
from zhiji.recall.trace import trace_of
from zhiji.resources import Resources
from zhiji.settings import Settings
from zhiji.storage.account import Account
from zhiji.storage.background import Background
from zhiji.storage.shard import DEFAULT_ROOM, Room
from zhiji.storage.shelves import claim_items
from zhiji.storage.store import Store
from zhiji.text.templates import Templates


class Parts:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.resources = Resources(settings.overrides)
        self.templates = Templates(self.resources, settings.templates)
        self.masker = Masker(self.resources)
        self.reader = Reader(settings, self.resources)
        self.store = Store(settings)
        self.models = ChatModels(settings, self.store)
        self.indexer = Indexer(settings, self.resources)
        # Calls over the network may hang, so they neither hold up indexing nor are waited for on closing.
        self.errands = Background(patience=0.5)
        self.has_scheduler = False  # a host asks who is due, and so will deliver reminders
        claim_items(self.store)

    def account(self, user_id: str, room: Room = DEFAULT_ROOM) -> Account:
        return Account(self.store, self.settings, self.resources, user_id, room)

    def second_reading(self, account: Account) -> SecondReading:
        return SecondReading(account, self.indexer, self.reader, self.templates, self.errands)

    def warm_up(self) -> None:
        """Reads a few samples without storing anything."""
        now = datetime.now(UTC)
        for language, samples in self.resources.load("server/warm_up.toml", dict[str, list[str]]).items():
            self.templates.macros("brief", language)
            passages = self.indexer.read(samples)
            for passage, searchable in zip(passages, self.indexer.for_recall(passages), strict=True):
                self.reader.read(passage, Context(now))
                trace_of(self.resources, searchable, now.date())

    def close(self) -> None:
        self.errands.close()
        self.indexer.background.close()
        self.store.close()
