"""Events and troubles, theirs and their people's, that a friend would ask about."""

import re
from datetime import date, datetime, time, timedelta
from itertools import islice, takewhile

from zhiji.messages.raised import Opening, raised
from zhiji.messages.scene import Scene
from zhiji.messages.wording import called, worded, wordings
from zhiji.plans.courses import starts_at
from zhiji.privacy.covers import shown
from zhiji.recall.terms import share_said
from zhiji.storage.fact_index import FactIndex
from zhiji.storage.records import WITHHELD, Pace, Purpose, StoredFact, StoredPerson
from zhiji.storage.shard import Shard
from zhiji.storage.timeline import Timeline
from zhiji.text.patterns import kept, phrasebooks
from zhiji.text.spelling import estimate_tokens, fold, language_of
from zhiji.types import Role

_EVENT, _STATE, _MEDICINE = "event", "state", "medication"
_AILMENTS = ("health_concerns", _MEDICINE)
_STILL_FRESH = timedelta(days=3)
_USUAL_LENGTH = timedelta(hours=3)
_NOTICE, _NOTICE_WHEN_SILENT = timedelta(hours=16), timedelta(days=7)
_A_NIGHT = timedelta(hours=10)
_QUOTE_TOKENS, _NAME_TOKENS = 26, 6
_OWNED = re.compile(r"\b(an?|the|my|our|his|her|their|to|for|of|in|at|on)\b|'s|[我的他她]")
_RECENT_MESSAGES = 60
_READ_CHARACTERS = 400
_MOST = 0.5


def follow_ups(scene: Scene) -> list[Opening]:
    """Once each, unless they have already said how it went. What had a date comes first, and then the latest."""
    ripe = [(fact, over) for fact, over in _unasked(scene) if over <= scene.at < over + _STILL_FRESH]
    ripe.sort(key=lambda pair: (pair[0].on is not None, pair[1]), reverse=True)
    ripe = [(fact, over) for fact, over in ripe if not _has_asked_beside(scene, fact)]
    openings = (
        _opening(scene, Purpose.FOLLOW_UP, fact.id, fact, "after") for fact, _ in ripe if not _is_told(scene, fact)
    )
    return list(filter(None, openings))


def is_one_coming(scene: Scene) -> bool:
    """Whether another check-in now could keep a follow-up out: by its hour, or as the second to go unanswered."""
    notice = _NOTICE_WHEN_SILENT if scene.shard.state(Pace).unanswered else _NOTICE
    return any(scene.at < over < scene.at + notice and fact.on for fact, over in _unasked(scene))


def appointments(scene: Scene, topic: str) -> list[Opening]:
    """Today's events, where they were mentioned on an earlier day and are of a kind that one is wished well for."""
    todays = (fact for fact, _ in _unasked(scene) if fact.on == scene.now.date() and scene.days_since(fact.said.at) > 0)
    ahead = (fact for fact in todays if (starts_at(fact, scene.zone) or scene.at) >= scene.at)
    return list(filter(None, (_opening(scene, Purpose.CARE, topic, fact, "before") for fact in ahead)))


def close_past_events(shard: Shard, facts: list[StoredFact], today: date) -> None:
    """What was over before it was imported is history, not something to ask about."""
    for fact in facts:
        if fact.attribute == _EVENT and fact.on and fact.said.at.date() <= fact.on < today:
            shard.update(raised(shard, Purpose.FOLLOW_UP, fact.id), declined=True, fact_id=fact.id)


def _unasked(scene: Scene) -> list[tuple[StoredFact, datetime]]:
    """Each with the time from which it may be asked about."""
    told = scene.shard.view(FactIndex).of_anyone((_EVENT, _STATE, *_AILMENTS))
    facts = (fact for fact in told if not fact.ended_at and (fact.is_fresh or fact.attribute not in _AILMENTS))
    timed = (
        (fact, _over_at(scene, fact)) for fact in facts if not (fact.is_done or fact.may_be_off) and scene.may_use(fact)
    )
    return [
        (fact, over)
        for fact, over in timed
        if over and scene.at - over < _STILL_FRESH
        if not ((record := raised(scene.shard, Purpose.FOLLOW_UP, fact.id)).times or record.declined)
    ]


def _over_at(scene: Scene, fact: StoredFact) -> datetime | None:
    """A trouble is asked about the next day. An event with no date may be months away, and so is not."""
    first = fact.statements[0].at
    if fact.attribute != _EVENT:
        day = fact.said.at.astimezone(scene.zone).date() + timedelta(days=1)
        return max(datetime.combine(day, time(), scene.zone), fact.said.at + _A_NIGHT) if fact.said.message_id else None
    if fact.on is None:
        return None
    starts = starts_at(fact, scene.zone)
    over = starts + _USUAL_LENGTH if starts else datetime.combine(fact.on + timedelta(days=1), time(), scene.zone)
    return over if first < (starts or over) else None


def _has_asked_beside(scene: Scene, fact: StoredFact) -> bool:
    """One message may name one occasion in two ways."""
    beside = scene.shard.view(FactIndex).last_said_in(fact.said.message_id) if fact.said.message_id else []
    return any(other.on == fact.on and raised(scene.shard, Purpose.FOLLOW_UP, other.id).times for other in beside)


def _is_told(scene: Scene, fact: StoredFact) -> bool:
    """Whether they have spoken of it since it was probably over."""
    begun = fact.on and (starts_at(fact, scene.zone) or datetime.combine(fact.on, time(12), scene.zone))
    since = max(begun, fact.statements[0].at) + timedelta(minutes=30) if begun else _over_at(scene, fact)
    recent = islice(scene.shard.view(Timeline).before(scene.at), _RECENT_MESSAGES)
    return any(
        message.role == Role.USER
        and share_said(scene.resources, fact.key, fold(message.text[:_READ_CHARACTERS])) >= _MOST
        for message in takewhile(lambda message: since and message.at >= since, recent)
    )


def _kind(scene: Scene, said: str) -> tuple[str, str] | None:
    """Its kind, and the word for it: "interview"."""
    for book in phrasebooks(scene.resources, "checkins/events"):
        for kind in book.names():
            if match := book[kind].search(fold(said)):
                # Where the word ends a few others, they name it better: "mock test".
                is_ending = match.start() > 0 and match.end() == len(said)
                is_name = is_ending and estimate_tokens(said) <= _NAME_TOKENS and not _OWNED.search(fold(said))
                return kind, said if is_name else said[slice(*kept(match))]
    return None


def _opening(scene: Scene, purpose: Purpose, key: str, fact: StoredFact, when: str) -> Opening | None:
    """Only a listed word goes into a sentence. Anything else is quoted, since it may be no noun."""
    person = scene.shard.table(StoredPerson).get(fact.person_id)
    value, quote = (shown(scene.shard, fact, text) for text in (fact.value, fact.statements[0].quote))
    kind, what = (_kind(scene, value) if fact.attribute == _EVENT else None) or ("", "")
    who = called(scene, person) if person else ""
    if kind != "loss" and (language_of(what) != scene.language or (person and not who)):
        kind = ""
    # A quote that moved the event may not name it.
    is_quotable = value in quote != value and estimate_tokens(quote) <= _QUOTE_TOKENS
    if fact.attribute == _MEDICINE:  # A check-in may show on a lock screen, so the medicine is not named.
        name = f"{when}_medicine" + ("_theirs" if who else "")
    elif kind:
        name = f"{when}_{kind}" if not person or kind == "loss" else f"{when}_theirs"
    else:
        name, what = f"{when}_{'other' if fact.attribute == _EVENT else 'trouble'}", quote if is_quotable else value
        name += "" if is_quotable else "_named"
    templates = wordings(scene, "checkins", name)
    if not templates or WITHHELD in what:
        return None
    why = f"They said this would be on {fact.on}." if fact.on else "They told of this trouble."
    return worded(scene, purpose, key, templates, why, fact.id, what=what, who=who)
