"""Reads a few samples without storing anything, so that the first person does not wait for loading."""

from datetime import UTC, datetime

from zhiji.memory.recall.trace import trace_of
from zhiji.pipeline.core import Core
from zhiji.understand.passage import Context


def warm_up(core: Core) -> None:
    """Loads the encoders, dictionaries and templates, and compiles the commonest rules."""
    now = datetime.now(UTC)
    for language, samples in core.resources.load("server/warm_up.toml", dict[str, list[str]]).items():
        core.templates.macros("brief", language)
        passages = core.indexer.read(samples)
        for passage, searchable in zip(passages, core.indexer.for_recall(passages), strict=True):
            core.reader.read(passage, Context(now))
            trace_of(core.resources, searchable, now.date())
