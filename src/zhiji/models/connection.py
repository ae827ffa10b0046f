"""Which chat model is connected: the one in the settings, or else the one saved in the store."""

from dataclasses import dataclass, replace

from zhiji.errors import ChatModelError, InvalidInputError
from zhiji.models.chat import ChatModel
from zhiji.settings import Settings, checked_url
from zhiji.storage.records import SavedModel
from zhiji.storage.store import OPERATOR, Store


@dataclass(frozen=True, eq=False)
class ChatModels:
    """Call it outside any person's transaction."""

    settings: Settings
    store: Store

    def connected(self) -> ChatModel | None:
        settings = self.settings
        if settings.upstream:
            key = settings.upstream_key.get_secret_value() if settings.upstream_key else None
            return ChatModel(settings.upstream, settings.model, key)
        with self.store.read(OPERATOR) as shard:
            saved = shard.state(SavedModel)
        return ChatModel(saved.url, saved.name, saved.key) if saved.url else None

    def required(self) -> ChatModel:
        if model := self.connected():
            return model
        raise ChatModelError(
            "No chat model is connected. Set ZHIJI_UPSTREAM to an OpenAI-compatible base URL, such as "
            "http://localhost:11434/v1 for Ollama, ZHIJI_MODEL to the model's name, and ZHIJI_UPSTREAM_KEY if it "
            "needs one."
        )

    def hidden(self) -> ChatModel | None:
        """The model for calls that the person does not see."""
        model = self.connected()
        return model and replace(model, name=self.settings.small_model or model.name)

    def connect(self, url: str | None, name: str | None, key: str | None) -> None:
        if self.settings.upstream:
            raise InvalidInputError("The chat model is fixed by the `upstream` setting. Change it there.")
        key = (key or "").strip() or None
        with self.store.write(OPERATOR) as shard:
            shard.put(SavedModel(url=checked_url(url), name=name or None, key=key) if url else SavedModel())
