"""One person at one time, whether or not they have just written."""

from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import cache
from itertools import islice

from zhiji.facts.reply_preferences import current_preferences
from zhiji.resources import Resources
from zhiji.settings import Settings
from zhiji.storage.account import Account
from zhiji.storage.fact_index import FactIndex, zone_of
from zhiji.storage.records import StoredFact
from zhiji.storage.shard import Shard
from zhiji.storage.timeline import Timeline
from zhiji.text.attributes import attribute_of
from zhiji.text.spelling import excerpt, language_of, looks_traditional
from zhiji.text.templates import BASE_LANGUAGE
from zhiji.types import Role

_RECENT_MESSAGES = 12
_SAMPLE_CHARACTERS = 80


@dataclass(frozen=True, slots=True)
class Scene:
    """One person at one time, whether or not they have just written."""

    settings: Settings
    resources: Resources
    shard: Shard
    user_id: str
    at: datetime
    zone: tzinfo
    language: str

    @property
    def now(self) -> datetime:
        """By their own clock."""
        return self.at.astimezone(self.zone)

    def days_since(self, earlier: datetime) -> int:
        return (self.now.date() - earlier.astimezone(self.zone).date()).days

    def may_use(self, fact: StoredFact | None) -> bool:
        return fact is not None and fact.is_usable(attribute_of(self.resources, fact.attribute), self.at)

    def usable(self, *attributes: str, person_id: str | None = None) -> list[StoredFact]:
        index = self.shard.view(FactIndex)
        return [fact for name in attributes for fact in index.standing(person_id, name) if self.may_use(fact)]


def scene_of(account: Account, shard: Shard, at: datetime) -> Scene:
    zone, wished = zone_of(shard, account.settings, at), current_preferences(shard).get("language")
    language = wished or language_of(recent_words(shard, at)) or likely_language(account.resources, str(zone))
    return Scene(account.settings, account.resources, shard, account.user_id, at, zone, language)


def recent_words(shard: Shard, at: datetime) -> str:
    """A sample of how they write. One "ok" does not make a writer of Chinese a writer of English."""
    recent = islice(shard.view(Timeline).before(at), _RECENT_MESSAGES)
    return " ".join(excerpt(message.text, _SAMPLE_CHARACTERS) for message in recent if message.role == Role.USER)


def is_traditional(scene: Scene) -> bool:
    return scene.language == "zh" and looks_traditional(recent_words(scene.shard, scene.at))


@cache
def sentences_in(resources: Resources, folder: str) -> dict[str, dict[str, list[str]]]:
    return resources.load_all(f"{folder}/wording", dict[str, list[str]])


def likely_language(resources: Resources, zone: str) -> str:
    """For someone who has not written yet."""
    languages = sentences_in(resources, "checkins").items()
    return next((language for language, lists in languages if zone in lists.get("zones", ())), BASE_LANGUAGE)
