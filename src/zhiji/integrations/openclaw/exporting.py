"""OpenClaw's profile files: as they were imported, with whatever Zhiji has learnt or been told since."""

import copy
import json
import re
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from zhiji.errors import InvalidInputError
from zhiji.integrations.openclaw.file_reader import FACTS, PREFERENCES, avoided, engagements
from zhiji.integrations.openclaw.pieces import EXPLORATION, INSIGHTS, PROFILE, Json, Kept, child
from zhiji.text.spelling import fold
from zhiji.text.zones import parse_zone
from zhiji.types import USER, Engagement, Interest
from zhiji.user import User

# The names come from stored records, which an edited export could have supplied.
_SAFE_NAME = re.compile(rf"{PROFILE}|{EXPLORATION}|{INSIGHTS}/[\d-]+\.json")


def profile_files(user: User) -> dict[str, str]:
    """The text of each file, by its path within OpenClaw's memory folder."""
    files, interests = Kept(user).documents(), user.interests.all()
    imported = copy.deepcopy(files.get(PROFILE))
    profile = files.setdefault(PROFILE, _empty_profile())
    exploration = files.setdefault(EXPLORATION, {"exploration_log": [], "success_patterns": []})
    _update_style(user, profile)
    _update_avoided(interests, profile, exploration)
    for interest in interests:
        _update_interest(interest, profile, exploration)
    is_changed = profile != imported
    if _update_basics(user, profile) or is_changed:
        profile["last_updated"] = datetime.now(UTC).isoformat(timespec="seconds")
    wanted = filter(_SAFE_NAME.fullmatch, files)
    return {name: f"{json.dumps(files[name], ensure_ascii=False, indent=2)}\n" for name in wanted}


def _empty_profile() -> Json:
    state: Json = {
        "last_exploration_date": None,
        "explored_categories": [],
        "pending_categories": [],
        "avoided_topics": [],
    }
    return {"version": "1.0", "basic_info": {}, "interests": [], "communication_style": {}, "exploration_state": state}


def _update_basics(user: User, profile: Json) -> bool:
    """Whether any came from somewhere other than an import."""
    facts = [fact for fact in user.facts() if fact.subject == USER and fact.attribute in FACTS]
    for fact in sorted(facts, key=lambda fact: fact.confidence):
        basics = child(profile, "basic_info", dict)
        if fact.private:
            basics.pop(fact.attribute, None)
        elif fact.attribute != "timezone" or _zone(basics.get("timezone")) != fact.value:
            basics[fact.attribute] = fact.value
    return any(fact.source != "inferred" for fact in facts)


def _zone(name: object) -> str | None:
    with suppress(InvalidInputError):
        return str(parse_zone(fold(str(name))))
    return None


def _update_style(user: User, profile: Json) -> None:
    """A value keeps its own spelling while it means the same, and one that Zhiji has no word for stays."""
    held, style = user.preferences(), profile.get("communication_style")
    for field, name in PREFERENCES.items():
        meant = user.transfer.preference_meant(name, style.get(field) if isinstance(style, dict) else None)
        if held.get(name) != meant:
            child(profile, "communication_style", dict)[field] = held.get(name)


def _update_avoided(interests: list[Interest], profile: Json, exploration: Json) -> None:
    listed = {fold(topic): retry_after for topic, retry_after in avoided([profile, exploration])}
    for interest in interests:
        name = fold(interest.topic)
        if interest.banned and listed.get(name, True):
            child(child(profile, "exploration_state", dict), "avoided_topics", list).append(interest.topic)
        elif interest.retry_after and name not in listed:
            rest = {"avoided_topics": [interest.topic], "reason": "user_disengaged_twice"}
            child(exploration, "rested_topics", list).append(rest | {"retry_after": interest.retry_after.isoformat()})
        elif not interest.banned and not listed.get(name, True):
            topics = child(child(profile, "exploration_state", dict), "avoided_topics", list)
            topics[:] = [topic for topic in topics if fold(str(topic)) != name]


def _update_interest(interest: Interest, profile: Json, exploration: Json) -> None:
    entries = profile.get("interests")
    entry = _entry_for(interest, entries if isinstance(entries, list) else [])
    if entry is None:
        if not interest.engagement_history and not interest.known:
            return
        entry = {"topic": interest.topic, "category": interest.category, "score": interest.score}
        entry |= {"discovery_method": interest.discovery_method, "engagement_history": []}
        child(profile, "interests", list).append(entry)
    known = list(engagements(entry.get("engagement_history")))
    since = [one for one in interest.engagement_history if replace(one, opening_style=None) not in known]
    score = entry.get("score")
    if since or (isinstance(score, int | float) and 0 <= score <= 1 and round(score, 3) != interest.score):
        entry["score"] = interest.score
    for one in since:
        child(entry, "engagement_history", list).append({"date": one.date.isoformat(), "reaction": one.reaction})
        if one.opening_style:
            child(exploration, "exploration_log", list).append(_log_entry(interest, one))


def _entry_for(interest: Interest, entries: list[Any]) -> Json | None:
    named = (entry for entry in entries if isinstance(entry, dict))
    return next((entry for entry in named if fold(str(entry.get("topic"))).strip() == fold(interest.topic)), None)


def _log_entry(interest: Interest, engagement: Engagement) -> Json:
    return {
        "timestamp": engagement.date.isoformat(),
        "topic": interest.topic,
        "category": interest.category,
        "opening_style": engagement.opening_style,
        "user_reaction": engagement.reaction,
        "interest_detected": engagement.reaction == "high",
    }
