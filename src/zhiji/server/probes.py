"""Exercises the models without storing anything: before serving, and to diagnose."""

from datetime import UTC, datetime

from zhiji.client import Zhiji
from zhiji.errors import ChatModelError
from zhiji.memory.recall.trace import trace_of
from zhiji.models.chat import ChatModel
from zhiji.understand.passage import Context

_PATIENCE_SECONDS = 60


def warm_up(z: Zhiji) -> None:
    """Loads the encoders, dictionaries and templates, and compiles the commonest rules."""
    core, now = z.core, datetime.now(UTC)
    for language, samples in core.resources.load("server/warm_up.toml", dict[str, list[str]]).items():
        core.templates.macros("brief", language)
        passages = core.indexer.read(samples)
        for passage, searchable in zip(passages, core.indexer.for_recall(passages), strict=True):
            core.reader.read(passage, Context(now))
            trace_of(core.resources, searchable, now.date())


def try_model(model: ChatModel) -> None:
    """Raises `ChatModelError` unless the model begins a reply."""
    try:
        next(model.stream([{"role": "user", "content": "Hi"}], deadline=_PATIENCE_SECONDS), None)
    except ChatModelError as error:
        raise ChatModelError(without_key(str(error), model)) from None


def without_key(text: str, model: ChatModel) -> str:
    """Some hosts repeat a key that they refuse."""
    return text.replace(model.key, "[key]") if model.key else text
