"""Picks the past messages that bear on a turn: what search finds, the latest word on it, and what happened lately."""

from collections.abc import Iterable, Iterator
from datetime import timedelta
from itertools import islice, takewhile

from zhiji.brief.cues import Cue, Section
from zhiji.brief.reach import Depth, Reach, is_delicate, opening_of, people_in, speaks_of, words_for_person
from zhiji.brief.turn_scene import TurnScene
from zhiji.recall.search import Hit, search
from zhiji.recall.subjects import subjects_named
from zhiji.recall.terms import terms_of
from zhiji.recall.threads import latest_word, other_occasions
from zhiji.recall.trace import Mark
from zhiji.storage.fact_index import FactIndex
from zhiji.storage.records import StoredFact, StoredMessage
from zhiji.storage.timeline import Timeline
from zhiji.text.attributes import RELATIONSHIP
from zhiji.text.dates import find_dates
from zhiji.text.spelling import Span, estimate_tokens, excerpt, fold, sentences

_HITS = {Depth.BARE: 4, Depth.PERSONAL: 14, Depth.PAST: 14, Depth.REVIEW: 10}
_LATELY = {Depth.BARE: 0, Depth.PERSONAL: 6, Depth.PAST: 3, Depth.REVIEW: 30}
_LATELY_DAYS = {Depth.PERSONAL: 7, Depth.PAST: 7, Depth.REVIEW: 30}
_LOOKED_BACK = 300  # messages
_THREADS = 3
_NEAR = 3
_NEAR_IN_TIME = timedelta(days=2)
_MESSAGE_TOKENS, _REPLY_TOKENS = 85, 50
_SEARCHED_CHARACTERS = 20_000


def found_cues(turn: TurnScene, reach: Reach) -> list[Cue]:
    """Best first. Each of the best is followed by its reply, if that was asked for, and by the latest word on it."""
    if len(turn.shard.table(StoredMessage)) <= (turn.message is not None):
        return []  # Their first message needs no index.
    hits = search(
        turn.resources,
        turn.shard,
        turn.query,
        at=turn.at,
        zone=turn.zone,
        limit=_HITS[reach.depth],
        exclude=[turn.message.id] if turn.message else [],
        mood=turn.reading.mood,
    )
    cues = []
    for place, hit in enumerate(hit for rank, hit in enumerate(hits) if _belongs(turn, reach, hit, rank)):
        cues.append(_cue(turn, reach, hit.message, f"Recalled for this message (score {hit.score:.2f})."))
        if place < _THREADS or hit.message.outdated:
            cues += _thread(turn, reach, hit.message)
    return cues


def related_cues(turn: TurnScene, reach: Reach) -> list[Cue]:
    """Of another member of a group: only what is clearly related, and nothing delicate."""
    hits = search(turn.resources, turn.shard, turn.query, at=turn.at, zone=turn.zone, limit=_NEAR)
    found = (hit.message for hit in hits if hit.relevant or (reach.looks_back and hit.is_telling))
    plain = (one for one in found if _is_news_to_the_model(turn, one) and not (one.outdated or is_delicate(one)))
    return [_cue(turn, reach, message, "Said by another speaker.") for message in plain]


def lately_cues(turn: TurnScene, reach: Reach) -> list[Cue]:
    """Newest first. People go on with yesterday's matter without naming it."""
    if not (reach.is_about_them and _LATELY[reach.depth]):
        return []
    since = turn.at - timedelta(days=_LATELY_DAYS[reach.depth])
    own = takewhile(lambda one: one.at >= since, _own_messages(turn))
    # A review starts from where they left off, whatever that was about.
    news = (one for place, one in enumerate(own) if one.is_news or (reach.depth == Depth.REVIEW and place < _THREADS))
    told = (one for one in news if reach.may_quote(turn, one) and (reach.looks_back or not one.outdated))
    return [_cue(turn, reach, message, "Said lately.") for message in islice(told, _LATELY[reach.depth])]


def near_cues(turn: TurnScene, reach: Reach) -> list[Cue]:
    """The latest of the people who are meant, and of their health or money. No fact need have been read from it."""
    cues, index = [], turn.shard.view(FactIndex)
    if reach.people:
        words = [word for person in reach.people for word in words_for_person(turn, person)]
        told = _sources(
            fact for person in reach.people for fact in index.about(person.id) if fact.attribute != RELATIONSHIP
        )
        theirs = (
            one
            for one in _own_messages(turn)
            if (one.id in told or (one.is_news and speaks_of(opening_of(one.visible), words)))
            and reach.may_quote(turn, one)
        )
        cues += [_cue(turn, reach, one, "Of someone who is mentioned.") for one in islice(theirs, _NEAR + 1)]
    if reach.is_bodily and reach.is_about_them:
        health = subjects_named(turn.resources, ["health"])
        told = _sources(fact for name in ("health_concerns", "state") for fact in index.standing(None, name))
        ailing = (
            one
            for one in _own_messages(turn)
            if one.id in told or (one.is_news and one.trace and one.trace.subjects & health)
        )
        own = (one for one in ailing if not people_in(turn, one.visible) and reach.may_quote(turn, one))
        cues += [_cue(turn, reach, one, "Their health may matter.") for one in islice(own, _NEAR)]
    if reach.is_about_them and (money := reach.subjects & subjects_named(turn.resources, ["money"])):
        spent = (one for one in _own_messages(turn) if one.is_sensitive and one.trace and one.trace.subjects & money)
        own = (one for one in spent if reach.may_quote(turn, one))
        cues += [_cue(turn, reach, one, "Their money may matter.") for one in islice(own, _NEAR)]
    return cues


def plan_cues(turn: TurnScene, reach: Reach) -> list[Cue]:
    """What they said of the plans for a day that the message names, and of those that are nearest to today."""
    if not reach.is_about_them:
        return []
    today = turn.now.date()
    named = [
        found
        for found in find_dates(turn.resources, opening_of(turn.reading.passage.text), today)
        if found.first > today
    ]
    plans = [fact for fact in turn.shard.view(FactIndex).of_anyone(("event",)) if fact.on and turn.may_use(fact)]
    cues = []
    for fact in sorted(plans, key=lambda fact: abs((fact.on or today) - today))[:_NEAR]:
        is_meant = any(found.first == fact.on for found in named)
        message = turn.shard.table(StoredMessage).get(fact.statements[0].message_id)
        is_near = is_meant or abs((fact.on or today) - today) <= _NEAR_IN_TIME
        if (
            is_near
            and message
            and _is_news_to_the_model(turn, message)
            and (is_meant or reach.may_quote(turn, message))
        ):
            cues.append(_cue(turn, reach, message, "Of a plan that is near."))
    return cues


def _sources(facts: Iterable[StoredFact]) -> set[str | None]:
    return {said.message_id for fact in facts if not fact.ended_at for said in fact.statements}


def _own_messages(turn: TurnScene) -> Iterator[StoredMessage]:
    """The latest, newest first."""
    recent = islice(turn.shard.view(Timeline).before(turn.at), _LOOKED_BACK)
    return (one for one in recent if not one.is_assistant and _is_news_to_the_model(turn, one))


def _is_news_to_the_model(turn: TurnScene, message: StoredMessage) -> bool:
    """It says something, and is not in the request already."""
    is_sent = message.text == turn.reading.passage.text or message.text in turn.resent
    return not is_sent and message.trace is not None and not message.trace.marks & Mark.SMALL_TALK


def _belongs(turn: TurnScene, reach: Reach, hit: Hit, rank: int) -> bool:
    message = hit.message
    if not _is_news_to_the_model(turn, message) or (message.outdated and not reach.looks_back):
        return False
    if reach.depth == Depth.BARE or turn.is_follow_up:
        is_worth_it = hit.relevant and not (reach.depth == Depth.BARE and message.is_sensitive)
    else:
        is_worth_it = reach.looks_back or hit.is_telling or message.is_news
    return is_worth_it and reach.may_quote(turn, message, is_related=hit.relevant, is_best=rank < _NEAR)


def _thread(turn: TurnScene, reach: Reach, message: StoredMessage) -> Iterator[Cue]:
    if reach.intent.wants_reply:
        for reply in turn.shard.view(Timeline).replies_to(message)[:1]:
            yield _cue(turn, reach, reply, "The reply to a recalled message.", _REPLY_TOKENS)
    if reach.looks_back:
        yield from (_cue(turn, reach, one, "Another occasion.") for one in other_occasions(turn.shard, message))
    if reach.depth != Depth.BARE:
        for later in latest_word(turn.shard, message):
            if _is_news_to_the_model(turn, later) and later.at <= turn.at and reach.may_quote(turn, later):
                yield _cue(turn, reach, later, "The latest word on a recalled subject.")


def _cue(turn: TurnScene, reach: Reach, message: StoredMessage, why: str, tokens: int = _MESSAGE_TOKENS) -> Cue:
    text = _telling_part(turn, reach, message.visible, tokens)
    said = (message.at.astimezone(turn.zone).date(), message.role, message.name, text)
    return Cue(Section.MESSAGE, why, lambda say: say.episode(*said), message.id, place=message.at.timestamp())


def _telling_part(turn: TurnScene, reach: Reach, text: str, tokens: int) -> str:
    """A long message is quoted from the sentence that shares most words with the present one."""
    sample = text[: 4 * tokens]
    most = tokens * len(sample) // max(estimate_tokens(sample), 1)
    if len(text) <= most:
        return excerpt(text, most)
    folded, wanted = fold(text[:_SEARCHED_CHARACTERS]), {term[0] for term in reach.intent.terms}

    def shared(span: Span) -> int:
        return len(wanted.intersection(term[0] for term in terms_of(turn.resources, folded[span.start : span.end])))

    start = max(sentences(folded), key=shared, default=Span(0, 0)).start
    return ("…" if start else "") + excerpt(text[start:], most)
