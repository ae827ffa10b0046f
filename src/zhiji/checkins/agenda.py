"""What a person's facts give cause to ask: whether a guess is right, and how an event went."""

from dataclasses import replace
from datetime import date, datetime, time, timedelta
from itertools import islice, takewhile

from zhiji.facts.tool_rules import Offer, tool_rules
from zhiji.messages.raised import Opening, raised
from zhiji.messages.scene import Scene
from zhiji.messages.wording import worded, wordings
from zhiji.reader.moments import says
from zhiji.storage.records import Evidence, Purpose, StoredFact
from zhiji.storage.shard import Record, Shard
from zhiji.storage.timeline import Timeline
from zhiji.text.attributes import attribute_of
from zhiji.text.patterns import kept, phrasebooks
from zhiji.text.spelling import excerpt, fold, language_of
from zhiji.types import Role, Source

_EVENT = "event"
_FOLLOW_UP_DAYS = 3
_WORTH_CONFIRMING = 0.6  # of the confidence that would be believed
_STILL_WORTH_CONFIRMING = timedelta(days=14)
_QUOTE_CHARACTERS = 80
_RECENT_MESSAGES = 60


class Agenda:
    """The user's own doubtful facts, and their events by day."""

    def __init__(self, shard: Shard) -> None:
        self.guesses: dict[str, StoredFact] = {}
        self.events: dict[date, dict[str, StoredFact]] = {}
        for fact in shard.table(StoredFact):
            self.changed(None, fact)

    @property
    def nbytes(self) -> int:
        return 100 * len(self.guesses) + 300 * len(self.events)

    def changed(self, old: Record | None, new: Record | None) -> None:
        if isinstance(old, StoredFact) and (group := self._group(old)) is not None:
            del group[old.id]
        if isinstance(new, StoredFact) and (group := self._group(new)) is not None:
            group[new.id] = new

    def _group(self, fact: StoredFact) -> dict[str, StoredFact] | None:
        if fact.person_id or fact.private or fact.ended_at:
            return None
        if fact.attribute == _EVENT:
            return self.events.setdefault(fact.on, {}) if fact.on else None
        is_doubtful = not fact.is_believed and fact.confidence >= fact.believed_from * _WORTH_CONFIRMING
        return self.guesses if is_doubtful or fact.source == Source.INFERRED else None


def confirmations(scene: Scene) -> list[Opening]:
    """Newest first. Each is asked once, and one that is left unsettled is not followed by another of its kind."""
    guesses = sorted(scene.shard.view(Agenda).guesses.values(), key=lambda fact: fact.said.at, reverse=True)
    recent = takewhile(lambda fact: scene.at - fact.said.at < _STILL_WORTH_CONFIRMING, guesses)
    openings = [(fact, opening) for fact in recent if (opening := _confirmation(scene, fact))]
    asked = {fact.attribute for fact in guesses if openings and raised(scene.shard, Purpose.CONFIRM, fact.id).times}
    return [opening for fact, opening in openings if fact.attribute not in asked]


def follow_ups(scene: Scene) -> list[Opening]:
    """Events that they spoke of beforehand, from the day after, unless they have already said how it went."""
    days = (scene.now.date() - timedelta(days=ago) for ago in range(1, _FOLLOW_UP_DAYS + 1))
    return [
        _about_event(scene, Purpose.FOLLOW_UP, fact.id, fact, "after", f"They had this coming up on {day}.")
        for day in days
        for fact in _expected(scene, day)
        if not raised(scene.shard, Purpose.FOLLOW_UP, fact.id).times
    ]


def appointments(scene: Scene, topic: str) -> list[Opening]:
    """Today's events, where they were mentioned on an earlier day and are of a kind that one is wished well for."""
    return [
        _about_event(scene, Purpose.CARE, topic, fact, "before", "They have this today.")
        for fact in _expected(scene, scene.now.date())
        if scene.days_since(fact.said.at) > 0 and _occasion(scene, fact)[0] in ("trial", "appointment")
    ]


def close_past_events(shard: Shard, facts: list[StoredFact], today: date) -> None:
    """What was over before it was imported is history, not something to ask about."""
    for fact in facts:
        if fact.attribute == _EVENT and fact.on and fact.said.at.date() <= fact.on < today:
            shard.update(raised(shard, Purpose.FOLLOW_UP, fact.id), declined=True, fact_id=fact.id)


def _confirmation(scene: Scene, fact: StoredFact) -> Opening | None:
    attribute, record = attribute_of(scene.resources, fact.attribute), raised(scene.shard, Purpose.CONFIRM, fact.id)
    if record.times or not fact.is_current(attribute, scene.at):
        return None
    is_chinese, offer = scene.language == "zh", _offer_for(scene, fact)
    if fact.source == Source.INFERRED:
        if not offer and not fact.needs_confirmation(attribute):
            return None
        name = f"confirm_{fact.attribute}" if fact.key == "yes" else "confirm_value"
    elif attribute.single or attribute.safety:
        name = "confirm_quote"
    else:
        return None  # A doubtful taste or habit is not worth a question.
    opening = worded(
        scene,
        Purpose.CONFIRM,
        fact.id,
        wordings(scene, "onboarding", name) or wordings(scene, "onboarding", "confirm_label"),
        "A guess that waits for a yes or a no.",
        fact.id,
        label=attribute.zh if is_chinese else attribute.en,
        value=excerpt(fact.value, _QUOTE_CHARACTERS),
        quote=excerpt(fact.said.quote, _QUOTE_CHARACTERS),
    )
    return replace(opening, hint=offer.zh if is_chinese else offer.en) if offer else opening


def _offer_for(scene: Scene, fact: StoredFact) -> Offer | None:
    seen = [evidence.id for evidence in scene.shard.table(Evidence) if evidence.fact_id == fact.id]
    offers = {rule.id: rule.offer for rule in tool_rules(scene.resources).rules} if seen else {}
    return next(filter(None, map(offers.get, seen)), None)


def _expected(scene: Scene, day: date) -> list[StoredFact]:
    noon = datetime.combine(day, time(12), scene.zone)
    return [
        fact
        for fact in scene.shard.view(Agenda).events.get(day, {}).values()
        if scene.may_use(fact)
        and fact.statements[0].at < noon
        and not raised(scene.shard, Purpose.FOLLOW_UP, fact.id).declined
        and not _is_told(scene, fact, noon)
    ]


def _is_told(scene: Scene, fact: StoredFact, noon: datetime) -> bool:
    """Whether they have since called it off, or spoken of it once it was probably over."""
    noun = fold(_occasion(scene, fact)[1]).split()[-1]
    recent = islice(scene.shard.view(Timeline).before(scene.at), _RECENT_MESSAGES)
    return any(
        message.role == Role.USER
        and noun in (folded := fold(excerpt(message.text, 5 * _QUOTE_CHARACTERS)))
        and (message.at >= noon or says(scene.resources, "called_off", folded))
        for message in takewhile(lambda message: message.at > fact.statements[0].at, recent)
    )


def _occasion(scene: Scene, fact: StoredFact) -> tuple[str, str]:
    """Its kind, and what to call it: "interview", or else all that they said."""
    quote = excerpt(fact.said.quote, _QUOTE_CHARACTERS)
    for book in phrasebooks(scene.resources, "checkins/events"):
        for kind in book.names():
            if match := book[kind].search(fold(quote)):
                return kind, quote[slice(*kept(match))]
    return "other", quote


def _about_event(scene: Scene, purpose: Purpose, key: str, fact: StoredFact, when: str, why: str) -> Opening:
    kind, what = _occasion(scene, fact)
    if language_of(what) != scene.language and kind != "loss":
        kind, what = "other", excerpt(fact.said.quote, _QUOTE_CHARACTERS)
    return worded(scene, purpose, key, wordings(scene, "checkins", f"{when}_{kind}"), why, fact.id, what=what)
