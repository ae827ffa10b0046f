"""Offers the reply at most one thing to raise, and only at a moment when it would be welcome."""

from collections.abc import Callable, Iterator
from datetime import timedelta
from itertools import islice, takewhile
from typing import NamedTuple

from zhiji.brief.cues import Cue, Section
from zhiji.brief.reach import Depth, Reach
from zhiji.brief.turn_scene import TurnScene
from zhiji.checkins.confirming import confirmations
from zhiji.checkins.follow_ups import follow_ups
from zhiji.checkins.limits import last_heard, sent_fact_stands
from zhiji.checkins.namesakes import identity_questions
from zhiji.checkins.occasions import SILENCE
from zhiji.checkins.onboarding import has_just_come_near, settled, step_openings, steps
from zhiji.interests.scores import may_raise
from zhiji.interests.suggestions import topic_openings
from zhiji.messages.raised import Opening, note_offered, raised
from zhiji.messages.scene import Scene
from zhiji.messages.wording import wordings
from zhiji.mood.feelings import is_low, lingering_distress
from zhiji.reader.commands import Action
from zhiji.reader.moments import SCANNED_CHARACTERS, SMALL_TALK, Moment, says
from zhiji.storage.records import Controls, Pace, Purpose, Rapport, Sent, Stance, StoredFact, StoredMessage
from zhiji.storage.timeline import CONVERSATION_GAP, Timeline
from zhiji.text.spelling import excerpt, sentences
from zhiji.types import Role, StepStatus

_STILL_UPSET = 0.7
_RECENTLY = timedelta(days=2)
_RECENT_MESSAGES = 12
_LISTED_QUESTIONS = 3
_LISTED_BANS = 8
_QUESTION_CHARACTERS = 70


def company_cues(turn: TurnScene, reach: Reach) -> list[Cue]:
    """What the reply could raise, which is noted as offered. After a task, only how something went."""
    is_requested, task = turn.did(Action.COMPANY), _task(turn)
    if turn.message is None:
        return []
    if task.goes_on != (rapport := turn.shard.state(Rapport)).in_task:
        turn.shard.update(rapport, in_task=task.goes_on)
    if turn.is_discreet or turn.reading.mood.crisis:
        return []
    if not is_requested and (turn.outcomes or turn.moment == Moment.FAREWELL):
        return []
    if not is_requested and task.is_now:
        return _offer(turn, _after_a_task(turn, reach), is_requested=False) + _avoided(turn, reach)
    cues = _offer(turn, _opening(turn, is_requested=is_requested), is_requested=is_requested)
    if (turn.moment == Moment.PERSONAL and not is_requested) or is_low(turn.reading.mood):
        cues.append(Cue(Section.JUDGEMENT, "The message is personal or emotional.", lambda say: say.judgement()))
    return cues + _covered_ground(turn)


def recent_questions(scene: Scene) -> list[str]:
    """What the assistant has asked lately, newest first."""
    recent = islice(scene.shard.view(Timeline).before(scene.at), _RECENT_MESSAGES)
    tails = (
        message.text[-SCANNED_CHARACTERS:].replace("？", "?").replace("！", "!")
        for message in takewhile(lambda message: scene.at - message.at < _RECENTLY, recent)
        if message.role == Role.ASSISTANT and not message.withheld
        if not (sent := scene.shard.table(Sent).get(message.id)) or sent_fact_stands(scene, sent)
    )
    lines = (tail[start:end] for tail in tails if "?" in tail for start, end in reversed(sentences(tail)))
    return list(dict.fromkeys(line for line in lines if line.endswith("?")))


def _offer(turn: TurnScene, opening: Opening | None, *, is_requested: bool) -> list[Cue]:
    if opening is None:
        return []
    note_offered(turn.shard, opening, turn.at, turn.session)
    offer = (opening.purpose, opening.text, opening.hint, is_requested)
    return [Cue(Section.OPENING, opening.why, lambda say: say.opening(*offer), required=is_requested)]


def _after_a_task(turn: TurnScene, reach: Reach) -> Opening | None:
    """Some people write only tasks, so the first of a conversation may bring a follow-up that is not delicate."""
    if _silence(turn) < CONVERSATION_GAP or not _is_at_ease(turn) or not _is_a_good_time(turn):
        return None

    def is_fitting(opening: Opening) -> bool:
        source = turn.shard.table(StoredMessage).get(turn.shard.table(StoredFact)[opening.key].said.message_id)
        return may_raise(turn, opening) and (source is None or reach.may_quote(turn, source))

    return min(filter(is_fitting, follow_ups(turn)), key=lambda one: _last_offered(turn, one), default=None)


class _Task(NamedTuple):
    is_now: bool
    goes_on: bool


def _task(turn: TurnScene) -> _Task:
    """A task lasts until they wrap it up, or leave it."""
    moment = turn.moment
    if moment in (*SMALL_TALK, Moment.TASK) or not turn.shard.state(Rapport).in_task:
        return _Task(moment == Moment.TASK, moment == Moment.TASK)
    lasts = _silence(turn) < CONVERSATION_GAP and not is_low(turn.reading.mood)
    # The first remark about themselves may be background to the task; a second one has left it.
    return _Task(lasts, lasts and moment != Moment.PERSONAL)


def _silence(turn: TurnScene) -> timedelta:
    heard = last_heard(turn.shard, turn.at - timedelta.resolution)
    return turn.at - heard if heard else timedelta()


def _opening(turn: TurnScene, *, is_requested: bool) -> Opening | None:
    is_chat = turn.moment in (*SMALL_TALK, Moment.PERSONAL) or has_just_come_near(turn)
    if not (_is_at_ease(turn) and (is_requested or (is_chat and _is_a_good_time(turn)))):
        return None
    for source in _sources(turn, is_requested=is_requested):
        openings = [one for one in source(turn) if may_raise(turn, one)]
        if openings:
            return min(openings, key=lambda opening: _last_offered(turn, opening))
    return None


def _is_at_ease(turn: TurnScene) -> bool:
    mood = turn.reading.mood
    # Boredom reads as a low mood, and is just when a topic is wanted.
    is_bored = turn.moment == Moment.LULL and not (mood.strain or mood.concern)
    return not turn.shard.state(Controls).after_crisis(turn.at) and (is_bored or not is_low(mood))


def _is_a_good_time(turn: TurnScene) -> bool:
    pace, at = turn.shard.state(Pace), turn.at
    if pace.is_hushed(at):
        return False
    is_busy = any(busy.start <= at < busy.end for busy in pace.busy) and turn.moment != Moment.LULL
    return not is_busy and lingering_distress(turn) < _STILL_UPSET


def _sources(turn: TurnScene, *, is_requested: bool) -> Iterator[Callable[[Scene], list[Opening]]]:
    asked_at = turn.shard.state(Rapport).asked_at
    may_ask = asked_at is None or turn.at - asked_at >= CONVERSATION_GAP
    if is_requested:
        may_ask = says(turn.resources, "about_me", turn.reading.passage.folded)
    if may_ask:
        yield follow_ups
        yield _questions
    is_back = turn.moment == Moment.GREETING and _silence(turn) >= SILENCE
    if is_requested or is_back or turn.moment == Moment.LULL:
        yield topic_openings


def _questions(scene: Scene) -> list[Opening]:
    """One that the talk has come near is first, since its moment passes."""
    openings = [*confirmations(scene), *identity_questions(scene), *step_openings(scene)]
    return sorted(openings, key=lambda opening: not _is_near(scene, opening))


def _is_near(scene: Scene, opening: Opening) -> bool:
    return opening.purpose == Purpose.STEP and steps(scene.resources)[opening.key].near


def _last_offered(scene: Scene, opening: Opening) -> float:
    """Taking turns keeps one that the model never asks from blocking the rest."""
    offered_at = raised(scene.shard, opening.purpose, opening.key).offered_at
    return offered_at.timestamp() if offered_at and not _is_near(scene, opening) else 0


def _bans(turn: TurnScene) -> list[str]:
    bans = [stance.topic for stance in turn.shard.table(Stance) if stance.banned][-_LISTED_BANS:]
    return [excerpt(ban, _QUESTION_CHARACTERS) for ban in bans]


def _avoided(turn: TurnScene, reach: Reach) -> list[Cue]:
    """A task that asks for ideas may be answered with the very topic."""
    bans = _bans(turn) if reach.depth != Depth.BARE or reach.intent.wants_advice else []
    return [Cue(Section.COVERED, "They asked never to hear of these.", lambda say: say.covered([], bans, []))] * bool(
        bans
    )


def _covered_ground(turn: TurnScene) -> list[Cue]:
    statuses = {name: settled(turn, name) for name in steps(turn.resources)}
    answered = [name for name, status in statuses.items() if status in (StepStatus.KNOWN, StepStatus.ASKED)]
    declined = [name for name, status in statuses.items() if status == StepStatus.DECLINED]
    ground = (
        _labels(turn, answered),
        _labels(turn, declined) + _bans(turn),
        [excerpt(asked, _QUESTION_CHARACTERS) for asked in recent_questions(turn)[:_LISTED_QUESTIONS]],
    )
    cue = Cue(Section.COVERED, "So that nothing is asked twice.", lambda say: say.covered(*ground))
    return [cue] if any(ground) else []


def _labels(scene: Scene, names: list[str]) -> list[str]:
    return [next(iter(wordings(scene, "onboarding", f"label_{name}")), name) for name in names]
