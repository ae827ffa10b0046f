"""A person at a time when they have not just written."""

from datetime import datetime
from itertools import islice

from zhiji.companion.situation import Scene
from zhiji.companion.wording import likely_language
from zhiji.memory.episodes import Timeline
from zhiji.memory.facts import zone_of
from zhiji.memory.preferences import current_preferences
from zhiji.pipeline.core import Core
from zhiji.records import Role
from zhiji.storage.shard import Shard
from zhiji.understand.text import excerpt, language_of

_RECENT_MESSAGES = 12
_SAMPLE_CHARACTERS = 80


def scene_of(core: Core, shard: Shard, user_id: str, at: datetime) -> Scene:
    zone, wished = zone_of(shard, core.settings, at), current_preferences(shard).get("language")
    language = wished or language_of(recent_words(shard, at)) or likely_language(core.resources, str(zone))
    return Scene(core.settings, core.resources, shard, user_id, at, zone, language)


def recent_words(shard: Shard, at: datetime) -> str:
    """A sample of how they write. One "ok" does not make a writer of Chinese a writer of English."""
    recent = islice(shard.view(Timeline).before(at), _RECENT_MESSAGES)
    return " ".join(excerpt(episode.text, _SAMPLE_CHARACTERS) for episode in recent if episode.role == Role.USER)
