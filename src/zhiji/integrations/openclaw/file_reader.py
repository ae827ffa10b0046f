"""Imports OpenClaw's profile files. Every field is kept, and those that Zhiji has a use for are put to it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime
from functools import reduce
from operator import getitem
from typing import Any

from zhiji.errors import InvalidInputError
from zhiji.integrations.openclaw.pieces import EXPLORATION, INSIGHTS, PROFILE, Json, Kept, Piece, split
from zhiji.storage.items import nested
from zhiji.transfer.calls import Transfer
from zhiji.transfer.times import UNDATED, read_time
from zhiji.types import Engagement
from zhiji.user import User

FACTS = ("name", "timezone")
PREFERENCES = {"verbosity": "verbosity", "formality": "tone", "preferred_opening": "opening"}
NAME = ("basic_info", "name")

_DAILY = re.compile(rf"(?:^|/)({INSIGHTS}/\d{{4}}-\d\d-\d\d\.json)$")


def daily_file(name: str) -> str | None:
    """Insights have no fixed shape, so only their file's name tells them."""
    return found[1] if (found := _DAILY.search(name)) else None


def file_of(document: Json) -> str | None:
    fields = document.keys()
    if fields & {"basic_info", "communication_style", "exploration_state"} or {"version", "interests"} <= fields:
        return PROFILE
    return EXPLORATION if fields & {"exploration_log", "success_patterns", "avoided_topics"} else None


def import_file(user: User, file: str, document: Any) -> Iterator[bool | str]:
    """Says of each piece whether it was new, and why anything was not used."""
    transfer, kept, pieces = user.transfer, Kept(user), split(document)
    at = _updated(document) if file == PROFILE else UNDATED
    if file == PROFILE:
        if at < _updated(kept.documents().get(PROFILE, {})):
            yield "OpenClaw profile older than the one imported before."
            return
        kept.keep_only(file, pieces)
    for piece in pieces:
        mark = f"{file} {piece.key} {json.dumps(piece.value, sort_keys=True)}"
        if transfer.has_taken(mark):
            yield False
            continue
        try:
            if file in (PROFILE, EXPLORATION):
                _use(user, piece, document, at)
        except InvalidInputError as error:
            yield f"OpenClaw's {'.'.join(piece.path)} is kept for export, but not used. {error}"
        # A name lives only as its fact, so that deleting the fact leaves no copy.
        if (file, piece.path) != (PROFILE, NAME) or not _is_text(piece.value):
            kept.put(file, piece)
        transfer.mark_taken(mark)
        yield True


def _use(user: User, piece: Piece, document: Json, at: datetime) -> None:
    transfer, value = user.transfer, piece.value
    match piece.path:
        case ("basic_info", name) if name in FACTS and _is_text(value):
            transfer.add_value(name, value, at, _share(document["basic_info"].get("confidence")))
        case ("communication_style", name) if name in PREFERENCES and _is_text(value):
            transfer.add_preference(PREFERENCES[name], value, at)
        case ("interests",) if isinstance(value, dict):
            _use_interest(transfer, value, at)
        case _ if piece.label:
            if piece.path[-1] == "avoided_topics":  # Its `retry_after` stands beside the list.
                holder = reduce(getitem, piece.path[:-1], document)
                value = {"avoided_topics": [value], "retry_after": holder.get("retry_after")}
            for topic, retry_after in avoided(value):
                if until := _day(retry_after):
                    user.interests.rest(topic, until, at=at)
                else:
                    user.interests.ban(topic, at=at)


def avoided(data: object) -> Iterator[tuple[str, object]]:
    """Each avoided topic at any depth, with its `retry_after`. Without one, it is banned."""
    for holder in nested(data):
        if isinstance(holder, dict) and isinstance(topics := holder.get("avoided_topics"), list):
            for topic in topics:
                entry = topic if isinstance(topic, dict) else {"topic": topic}
                if _is_text(entry.get("topic")):
                    yield entry["topic"], entry.get("retry_after") or holder.get("retry_after")


def _use_interest(transfer: Transfer, interest: Json, at: datetime) -> None:
    entries = interest.get("engagement_history")
    transfer.add_interest(
        interest.get("topic"),
        at,
        score=_share(interest.get("score")),
        category=_text(interest.get("category")),
        discovery_method=_text(interest.get("discovery_method")),
        history=tuple(engagements(entries)),
    )


def engagements(entries: object) -> Iterator[Engagement]:
    for entry in entries if isinstance(entries, list) else ():
        with suppress(InvalidInputError):
            if isinstance(entry, dict) and (day := _day(entry.get("date"))):
                minutes = _number(entry.get("duration_minutes"))
                yield Engagement(day, _text(entry.get("reaction")) or "medium", minutes, _text(entry.get("note")))


def _updated(document: Json) -> datetime:
    try:
        return read_time(document.get("last_updated")) or UNDATED
    except InvalidInputError:
        return UNDATED


def _day(value: object) -> date | None:
    at = read_time(value)
    return at.date() if at else None


def _number(value: object) -> float | None:
    try:
        return number if 0 <= (number := float(str(value))) < 10**9 else None
    except ValueError:
        return None


def _share(value: object) -> float | None:
    number = _number(value)
    return number if number is not None and number <= 1 else None


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _text(value: object) -> str | None:
    return str(value) if _is_text(value) else None
