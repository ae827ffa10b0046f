"""Writing first: choose, word, then record, so that a check-in goes out once however many workers try."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice

import msgspec

from zhiji.checkins.limits import Hold, hold, note_sent
from zhiji.checkins.reminding import remind
from zhiji.checkins.responses import hear_reply
from zhiji.checkins.review import Reviewer
from zhiji.checkins.topics import candidates
from zhiji.errors import ChatModelError
from zhiji.facts.reply_preferences import current_preferences
from zhiji.interests.feeds import refresh_feeds
from zhiji.messages.raised import Opening, note_asked, note_offered, raised
from zhiji.messages.scene import Scene, is_traditional, scene_of
from zhiji.messages.transcript import remember
from zhiji.models.connection import ChatModels
from zhiji.plans.reminders import next_look
from zhiji.recall.indexer import Indexer
from zhiji.storage.account import Account, is_learning, persona_of
from zhiji.storage.records import Controls, Pace, Purpose, Sent, StoredMessage
from zhiji.storage.shard import Shard, new_id
from zhiji.storage.timeline import Timeline
from zhiji.text.secrets import mask_secrets
from zhiji.text.spelling import excerpt, fold, to_traditional
from zhiji.text.templates import Templates, as_line
from zhiji.types import CheckIn, Message, Role, TopicScore

_LOOK_AGAIN = timedelta(hours=2)
_AFTER_THE_MODEL_DECLINES = timedelta(hours=4)
_DEADLINE_SECONDS = 20
_LONGEST_TEXT = 400
_TURNS = 8
_TURN_CHARACTERS = 300


@dataclass(frozen=True, slots=True)
class _Plan:
    score: TopicScore
    opening: Opening
    prompt: str
    reviewer: Reviewer
    language: str
    is_traditional: bool


class _Worded(msgspec.Struct):
    send: bool
    text: str | None = None


def nudge(
    account: Account,
    indexer: Indexer,
    templates: Templates,
    models: ChatModels,
    at: datetime,
    *,
    delivered: bool = True,
    requested: bool = False,
) -> CheckIn | None:
    """One that is not `delivered` waits to be collected. One that is `requested` is outside the limits."""
    if delivered and not requested and (reminder := remind(account, indexer, at)):
        return reminder
    plan = _plan(account, templates, at, requested=requested)
    if plan is None:
        return None
    text = _word(account, templates, models, plan)
    if text is None and not requested:
        with account.write() as shard:
            shard.update(raised(shard, Purpose.CARE, plan.score.topic), offered_at=at)
            shard.update(shard.state(Pace), passed_until=at + _AFTER_THE_MODEL_DECLINES)
        return None
    text = text or plan.opening.text
    shown = to_traditional(text) if plan.is_traditional else text
    searchable = indexer.searchable(shown)
    with indexer.adding(account) as shard:
        # Another worker may have sent it meanwhile, or the person may have written, opted out or hidden a fact.
        scene = scene_of(account, shard, at)
        if _obstacle(scene, requested=requested) or _best(scene, requested=requested) != (plan.score, plan.opening):
            return None
        message = Message(Role.ASSISTANT, shown, at, shard.view(Timeline).session_at(at), id=new_id())
        stored, _ = remember(account, shard, message, searchable, fact_id=plan.opening.fact_id)
        _note(scene, plan, stored, is_verbatim=text == plan.opening.text)
        if not requested:
            note_sent(shard, at)
            shard.due = next_look(shard, account.settings, at + _LOOK_AGAIN, after=at)
        score, fact_id = plan.score, plan.opening.fact_id
        sent = Sent(id=stored.id, topic=score.topic, at=at, parts=score.parts, fact_id=fact_id, delivered=delivered)
        return public_checkin(shard, shard.put(sent))


def public_checkin(shard: Shard, sent: Sent) -> CheckIn:
    text, score = shard.table(StoredMessage)[sent.id].visible, round(sum(sent.parts.values()), 1)
    return CheckIn(sent.id, text, sent.topic, sent.at, score, sent.parts)


def _obstacle(scene: Scene, *, requested: bool) -> Hold | None:
    if not requested:
        return hold(scene)
    controls = scene.shard.state(Controls)
    is_barred = controls.after_crisis(scene.at) or not is_learning(scene.shard, scene.settings)
    return Hold("No question may be asked.", None) if is_barred else None


def _best(scene: Scene, *, requested: bool) -> tuple[TopicScore, Opening] | None:
    return next(((one.score, one.opening) for one in candidates(scene, requested=requested) if one.opening), None)


def _plan(account: Account, templates: Templates, at: datetime, *, requested: bool) -> _Plan | None:
    """When there is nothing to send, it books the next look instead."""
    refresh_feeds(account.settings.feeds)
    with account.read() as shard:
        scene = scene_of(account, shard, at)
        if not _obstacle(scene, requested=requested) and (best := _best(scene, requested=requested)):
            return _Plan(
                *best, _prompt(templates, scene, best[1]), Reviewer.of(scene), scene.language, is_traditional(scene)
            )
        if requested or shard.due == _next_look(scene):
            return None
    with account.write() as shard:
        shard.due = _next_look(scene_of(account, shard, at))
    return None


def _next_look(scene: Scene) -> float | None:
    """With nothing to say, the next even hour: no topic has a window of less than two."""
    held, now = hold(scene), scene.now
    until = held.until if held else now.replace(hour=now.hour // 2 * 2, minute=0, second=0, microsecond=0) + _LOOK_AGAIN
    return next_look(scene.shard, scene.settings, until, after=scene.at)


def _prompt(templates: Templates, scene: Scene, opening: Opening) -> str:
    recent = list(islice(scene.shard.view(Timeline).before(scene.at), _TURNS))
    version = templates.version_for(scene.user_id)
    prompt = templates.macros("checkin", scene.language, version).prompt(
        draft=as_line(opening.text),
        why=opening.hint or opening.why,
        now=scene.now,
        turns=[(message.role, as_line(excerpt(message.visible, _TURN_CHARACTERS))) for message in reversed(recent)],
        persona=persona_of(scene.shard, scene.settings),
        preferences=current_preferences(scene.shard),
    )
    return str(prompt)


def _word(account: Account, templates: Templates, models: ChatModels, plan: _Plan) -> str | None:
    """None when the model declines to send. If it is absent, fails or is twice at fault, the draft stands."""
    model, prompt = models.connected(), plan.prompt
    version = templates.version_for(account.user_id)
    for _ in range(2):
        try:
            answer = model.ask_json(prompt, _Worded, deadline=_DEADLINE_SECONDS) if model else None
        except ChatModelError:
            break
        if answer and not answer.send:
            return None
        if not answer or not (text := (answer.text or "").strip()) or len(text) > _LONGEST_TEXT:
            break
        if not (faults := plan.reviewer.faults(text)):
            return mask_secrets(account.resources, text)
        prompt += f"\n{as_line(text)}\n{templates.macros('retry', plan.language, version).prompt(faults)}"
    return plan.opening.text


def _note(scene: Scene, plan: _Plan, message: StoredMessage, *, is_verbatim: bool) -> None:
    shard, opening = scene.shard, plan.opening
    offer = note_offered(shard, opening, scene.at, message.session)
    if is_verbatim or opening.purpose in (Purpose.CARE, Purpose.FOLLOW_UP):
        note_asked(shard, offer, message.id, scene.at)
    else:
        hear_reply(scene.resources, shard, message, fold(message.text), opening.text)
    if (opening.purpose, opening.key) != (Purpose.CARE, plan.score.topic):
        topic = raised(shard, Purpose.CARE, plan.score.topic)
        shard.update(topic, offered_at=scene.at, asked_at=scene.at, times=topic.times + 1)
