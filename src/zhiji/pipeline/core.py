"""What every step shares."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import cached_property
from typing import ClassVar

from zhiji.companion.templates import Templates
from zhiji.errors import ChatModelError, NotLearningError
from zhiji.memory.controls import Controls
from zhiji.memory.items import claim_items
from zhiji.models.chat import ChatModel
from zhiji.pipeline.background import Background
from zhiji.pipeline.indexing import Indexer
from zhiji.pipeline.masking import Masker
from zhiji.resources import Resources
from zhiji.settings import Settings
from zhiji.storage.shard import Record, Shard, new_id
from zhiji.storage.store import OPERATOR, Store
from zhiji.understand.reading import Reader


class SavedModel(Record, frozen=True, kw_only=True):
    """A chat model that the operator connected at run time. One named in the settings comes first."""

    KIND: ClassVar[str] = "saved_model"
    IS_PERSONAL: ClassVar[bool] = False

    url: str | None = None
    name: str | None = None
    key: str | None = None


class RunningImport(Record, frozen=True, kw_only=True):
    """Erasing the person removes it, which tells the import to stop, in whichever process that runs."""

    KIND: ClassVar[str] = "running_imports"
    IS_PERSONAL: ClassVar[bool] = False


_import: ContextVar[tuple[str, RunningImport] | None] = ContextVar("import", default=None)


class Core:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.resources = Resources(settings.overrides)
        self.templates = Templates(self.resources, settings.templates)
        self.masker = Masker(self.resources)
        self.store = Store(settings)
        claim_items(self.store)
        self.indexer = Indexer(settings, self.resources, self.store)
        # Calls over the network may hang, so they neither hold up indexing nor are waited for on closing.
        self.errands = Background(patience=0.5)

    @cached_property
    def reader(self) -> Reader:
        return Reader(self.resources)

    def chat_model(self) -> ChatModel | None:
        """Call it outside any person's transaction."""
        settings = self.settings
        if settings.upstream:
            key = settings.upstream_key.get_secret_value() if settings.upstream_key else None
            return ChatModel(settings.upstream, settings.model, key)
        with self.store.read(OPERATOR) as shard:
            saved = shard.state(SavedModel)
        return ChatModel(saved.url, saved.name, saved.key) if saved.url else None

    def required_model(self) -> ChatModel:
        if model := self.chat_model():
            return model
        raise ChatModelError(
            "No chat model is connected. Set ZHIJI_UPSTREAM to an OpenAI-compatible base URL, such as "
            "http://localhost:11434/v1 for Ollama, ZHIJI_MODEL to the model's name, and ZHIJI_UPSTREAM_KEY if it "
            "needs one."
        )

    def hidden_model(self) -> ChatModel | None:
        """The model for calls that the person does not see."""
        model = self.chat_model()
        return model and replace(model, name=self.settings.small_model or model.name)

    def is_learning(self, shard: Shard) -> bool:
        return shard.state(Controls).is_learning(self.settings)

    def require_learning(self, shard: Shard) -> None:
        if not self.is_learning(shard):
            paused = shard.state(Controls).paused
            cause = "has paused learning; resume it" if paused else "has not consented to being remembered; ask them"
            raise NotLearningError(f"Nothing was stored. This person {cause} first.")

    @contextmanager
    def learning(self, user_id: str) -> Iterator[Shard]:
        """A write that has no other purpose than to learn, and so raises while learning is off."""
        with self.store.write(user_id) as shard:
            self.require_learning(shard)
            if (running := _import.get()) and running[0] == user_id and running[1].id not in shard.table(RunningImport):
                raise NotLearningError("The import was stopped, because this person was erased while it ran.")
            yield shard

    @contextmanager
    def importing(self, user_id: str) -> Iterator[None]:
        """Around several `learning` writes that are one job."""
        if _import.get():
            yield
            return
        with self.learning(user_id) as shard:
            running = shard.put(RunningImport(id=new_id()))
        token = _import.set((user_id, running))
        try:
            yield
        finally:
            _import.reset(token)
            with self.store.write(user_id) as shard:
                shard.delete(running)
                if not any(shard.records()):  # An import that brought nothing leaves nobody behind.
                    shard.reset()

    def close(self) -> None:
        self.errands.close()
        self.indexer.background.close()
        self.store.close()
