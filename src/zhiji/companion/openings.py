"""Offers the reply at most one thing to raise, and only at a moment when it would be welcome."""

from collections.abc import Callable, Iterator
from datetime import timedelta
from itertools import islice, takewhile
from typing import NamedTuple

from zhiji.companion.agenda import confirmations, follow_ups
from zhiji.companion.feelings import is_low, lingering_distress
from zhiji.companion.interests import Stance, is_avoided
from zhiji.companion.occasions import SILENCE
from zhiji.companion.onboarding import has_just_come_near, settled, step_openings, steps
from zhiji.companion.pace import Pace, Sent, last_heard, sent_fact_stands
from zhiji.companion.raised import Opening, Purpose, Rapport, raised
from zhiji.companion.situation import Cue, Scene, Situation
from zhiji.companion.suggesting import topic_openings
from zhiji.companion.wording import wordings
from zhiji.memory.controls import Controls
from zhiji.memory.episodes import CONVERSATION_GAP, Timeline
from zhiji.records import Role, StepStatus
from zhiji.understand.commands import Action
from zhiji.understand.moments import SCANNED_CHARACTERS, SMALL_TALK, Moment, says
from zhiji.understand.text import excerpt, sentences

_STILL_UPSET = 0.7
_RECENTLY = timedelta(days=2)
_RECENT_MESSAGES = 12
_LISTED_QUESTIONS = 3
_LISTED_BANS = 8
_QUESTION_CHARACTERS = 70


def company_cues(situation: Situation) -> list[Cue]:
    """Nothing for a task: there the brief is evidence alone."""
    is_requested = situation.did(Action.COMPANY)
    if situation.episode is None:
        return []
    if not is_requested and (situation.outcomes or situation.moment == Moment.FAREWELL or _task(situation).is_now):
        return []
    opening = _opening(situation, is_requested=is_requested)
    cues = []
    if opening:
        data = {"purpose": opening.purpose, "text": opening.text, "hint": opening.hint, "wanted": is_requested}
        cues.append(Cue("opening", opening.why, data, required=is_requested, opening=opening))
    if (situation.moment == Moment.PERSONAL and not is_requested) or is_low(situation.reading.mood):
        cues.append(Cue("judgement", "The message is personal or emotional."))
    return cues + _covered_ground(situation)


def recent_questions(scene: Scene) -> list[str]:
    """What the assistant has asked lately, newest first."""
    recent = islice(scene.shard.view(Timeline).before(scene.at), _RECENT_MESSAGES)
    tails = (
        episode.text[-SCANNED_CHARACTERS:].replace("？", "?").replace("！", "!")
        for episode in takewhile(lambda episode: scene.at - episode.at < _RECENTLY, recent)
        if episode.role == Role.ASSISTANT and not episode.withheld
        if not (sent := scene.shard.table(Sent).get(episode.id)) or sent_fact_stands(scene, sent)
    )
    lines = (tail[start:end] for tail in tails if "?" in tail for start, end in reversed(sentences(tail)))
    return list(dict.fromkeys(line for line in lines if line.endswith("?")))


def note_task(situation: Situation) -> None:
    rapport, goes_on = situation.shard.state(Rapport), _task(situation).goes_on
    if situation.episode and goes_on != rapport.in_task:
        situation.shard.update(rapport, in_task=goes_on)


class _Task(NamedTuple):
    is_now: bool
    goes_on: bool


def _task(situation: Situation) -> _Task:
    """A task lasts until they wrap it up, or leave it."""
    moment = situation.moment
    if moment in (*SMALL_TALK, Moment.TASK) or not situation.shard.state(Rapport).in_task:
        return _Task(moment == Moment.TASK, moment == Moment.TASK)
    lasts = _silence(situation) < CONVERSATION_GAP and not is_low(situation.reading.mood)
    # The first remark about themselves may be background to the task; a second one has left it.
    return _Task(lasts, lasts and moment != Moment.PERSONAL)


def _silence(situation: Situation) -> timedelta:
    heard = last_heard(situation.shard, situation.at - timedelta.resolution)
    return situation.at - heard if heard else timedelta()


def _opening(situation: Situation, *, is_requested: bool) -> Opening | None:
    shard, at, mood = situation.shard, situation.at, situation.reading.mood
    # Boredom reads as a low mood, and is just when a topic is wanted.
    is_bored = situation.moment == Moment.LULL and not (mood.strain or mood.concern)
    if shard.state(Controls).after_crisis(at) or (is_low(mood) and not is_bored):
        return None
    if not is_requested and not _is_a_good_time(situation):
        return None
    for source in _sources(situation, is_requested=is_requested):
        openings = [
            one for one in source(situation) if situation.may_raise(one) and not is_avoided(situation, one.text)
        ]
        if openings:
            return min(openings, key=lambda opening: _last_offered(situation, opening))
    return None


def _is_a_good_time(situation: Situation) -> bool:
    pace, at = situation.shard.state(Pace), situation.at
    is_chat = situation.moment in (*SMALL_TALK, Moment.PERSONAL) or has_just_come_near(situation)
    if not is_chat or pace.is_hushed(at):
        return False
    is_busy = any(busy.start <= at < busy.end for busy in pace.busy) and situation.moment != Moment.LULL
    return not is_busy and lingering_distress(situation) < _STILL_UPSET


def _sources(situation: Situation, *, is_requested: bool) -> Iterator[Callable[[Scene], list[Opening]]]:
    asked_at = situation.shard.state(Rapport).asked_at
    may_ask = asked_at is None or situation.at - asked_at >= CONVERSATION_GAP
    if is_requested:
        may_ask = says(situation.resources, "about_me", situation.reading.passage.folded)
    if may_ask:
        yield follow_ups
        yield _questions
    is_back = situation.moment == Moment.GREETING and _silence(situation) >= SILENCE
    if is_requested or is_back or situation.moment == Moment.LULL:
        yield topic_openings


def _questions(scene: Scene) -> list[Opening]:
    """One that the talk has come near is first, since its moment passes."""
    openings = [*confirmations(scene), *step_openings(scene)]
    return sorted(openings, key=lambda opening: not _is_near(scene, opening))


def _is_near(scene: Scene, opening: Opening) -> bool:
    return opening.purpose == Purpose.STEP and steps(scene.resources)[opening.key].near


def _last_offered(scene: Scene, opening: Opening) -> float:
    """Taking turns keeps one that the model never asks from blocking the rest."""
    offered_at = raised(scene.shard, opening.purpose, opening.key).offered_at
    return offered_at.timestamp() if offered_at and not _is_near(scene, opening) else 0


def _covered_ground(situation: Situation) -> list[Cue]:
    statuses = {name: settled(situation, name) for name in steps(situation.resources)}
    answered = [name for name, status in statuses.items() if status in (StepStatus.KNOWN, StepStatus.ASKED)]
    declined = [name for name, status in statuses.items() if status == StepStatus.DECLINED]
    bans = [stance.topic for stance in situation.shard.table(Stance) if stance.banned][-_LISTED_BANS:]
    data = {
        "known": _labels(situation, answered),
        "avoided": _labels(situation, declined) + [excerpt(ban, _QUESTION_CHARACTERS) for ban in bans],
        "asked": [excerpt(asked, _QUESTION_CHARACTERS) for asked in recent_questions(situation)[:_LISTED_QUESTIONS]],
    }
    return [Cue("covered", "So that nothing is asked twice.", data)] if any(data.values()) else []


def _labels(scene: Scene, names: list[str]) -> list[str]:
    return [next(iter(wordings(scene, "onboarding", f"label_{name}")), name) for name in names]
