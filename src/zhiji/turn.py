"""One turn: mask, read, obey, remember, recall, brief. This is where the features meet."""

from dataclasses import dataclass, replace
from datetime import datetime

from zhiji.brief.cues import Cue, Section
from zhiji.brief.focus import focused, last_turns, needs_focus
from zhiji.brief.layout import render
from zhiji.brief.plan import note_planned, plan
from zhiji.brief.reach import reach_of
from zhiji.brief.turn_scene import TurnScene
from zhiji.checkins.limits import open_checkin
from zhiji.checkins.openings import company_cues
from zhiji.checkins.responses import listen
from zhiji.facts.intake import context_of, preference_changes
from zhiji.facts.reply_preferences import current_preferences
from zhiji.interests.feeds import refresh_feeds, stale_feeds
from zhiji.messages.second_reading import has_batch
from zhiji.messages.transcript import remember
from zhiji.messages.turns import basis_of, edited_turn, is_forgotten_request, record_turn, repeated_turn, session_at
from zhiji.mood.risk import note_risk
from zhiji.parts import Parts
from zhiji.plans.reminders import can_deliver, hand_over
from zhiji.plans.spoken import obey_reminders
from zhiji.privacy.consent import set_controls
from zhiji.privacy.hiding import withdraw_message
from zhiji.privacy.spoken_controls import Obedience, Outcome
from zhiji.reader.passage import Passage
from zhiji.reader.reading import Reading
from zhiji.spaces.groups import take_floor
from zhiji.storage.account import Account
from zhiji.storage.fact_index import public_fact, zone_of
from zhiji.storage.records import WITHHELD, StoredFact, StoredMessage, Turn
from zhiji.storage.shard import Shard, new_id
from zhiji.storage.timeline import Timeline, latest_turn
from zhiji.text.spelling import excerpt
from zhiji.text.templates import Templates
from zhiji.types import Brief, Message, Mood, Request, Role

_CONTEXT_CHARACTERS = 200


@dataclass(frozen=True, slots=True)
class _Heard:
    reading: Reading
    searchable: Passage
    query: Passage
    subject: Passage
    at: datetime
    session: str
    request: Request | None
    may_erase: bool


def take_turn(
    parts: Parts,
    account: Account,
    text: str,
    at: datetime,
    session: str | None,
    mood: Mood | None,
    request: Request | None,
    *,
    may_erase: bool,
) -> Brief:
    """Understanding, the slow part, holds no lock. Everything after it is one transaction."""
    with account.read() as shard:
        if reused := _still_true(shard, earlier := _earlier(account, shard, request, at)):
            return reused
        session = session or (earlier.session if earlier else session_at(shard, at))
        context, previous = context_of(account, shard, at, session), shard.view(Timeline).latest(at)
        checkin, before = open_checkin(shard, at), _said_before(shard, at, session)

    (passage,) = passages = parts.indexer.read([parts.masker.mask(account.user_id, Role.USER, text, previous)])
    reading = parts.reader.read(passage, replace(context, last_reply=checkin.text) if checkin else context, mood)
    if reading.is_a_programs and not reading.mood.crisis:
        return Brief("", Mood(), id=new_id(), session=session, speaker=account.room.speaker or None)
    query = searchable = parts.indexer.for_recall(passages)[0]
    subject = passage
    if before and reading.is_follow_up and not reading.claims:
        subject = parts.indexer.for_facts(query := parts.indexer.searchable(before))
    heard = _Heard(reading, searchable, query, subject, at, session, request, may_erase)

    with parts.indexer.adding(account) as shard:
        if reused := _still_true(shard, earlier := _earlier(account, shard, request, at)):
            return reused  # A twin of this request got here first.
        was_learning = account.is_learning(shard)
        take_floor(shard)
        turn = _remember(parts, account, shard, heard, earlier)
        is_learning = account.is_learning(shard)
        reach = reach_of(turn)
        budget = min(reach.depth.value, parts.settings.brief_tokens)
        cues = plan(
            turn, reach, listen(turn, parts.indexer) if is_learning and not earlier else [], company_cues(turn, reach)
        )
        note_planned(turn, cues)
        brief = _brief(parts.templates, turn, cues, budget, earlier.brief_id if earlier else new_id())
        if is_learning or (was_learning and not earlier):
            set_controls(shard, missed_a_turn=not is_learning)
            record_turn(shard, brief, at, request, earlier)
        turns = last_turns(turn) if needs_focus(turn) else []
        is_worth_deepening = parts.settings.deepen and has_batch(shard)

    brief = (
        focused(account, parts.templates, parts.models, brief, cues, turns, budget, keep_mood=mood is not None)
        if turns
        else brief
    )
    _run_errands(parts, account, deepening=is_worth_deepening)
    return brief


def _said_before(shard: Shard, at: datetime, session: str) -> str | None:
    own = (one for one in shard.view(Timeline).before(at, session) if not one.is_assistant)
    return next((excerpt(message.visible, _CONTEXT_CHARACTERS) for message in own), None)


def _earlier(account: Account, shard: Shard, request: Request | None, at: datetime) -> Turn | None:
    return repeated_turn(shard, request, at, is_learning=account.is_learning(shard)) if request else None


def _still_true(shard: Shard, earlier: Turn | None) -> Brief | None:
    return earlier.brief if earlier and earlier.message_id and earlier.basis == basis_of(shard) else None


def _outcomes_again(shard: Shard, earlier: Turn) -> list[Outcome]:
    parts = earlier.brief.parts if earlier.brief and earlier.basis == basis_of(shard) else ()
    return [Outcome("repeated", is_discreet=True, text=part.text) for part in parts if part.section == Section.CONTROL]


def _remember(parts: Parts, account: Account, shard: Shard, heard: _Heard, earlier: Turn | None) -> TurnScene:
    """A repeated request whose brief no longer holds is briefed afresh, but runs no command and teaches nothing."""
    reading, at, request = heard.reading, heard.at, heard.request
    message = Message(
        Role.USER, reading.passage.text, at, heard.session, shard.room.speaker or None, message_id := new_id()
    )
    if request and not earlier and (edited := edited_turn(shard, request, message.text)):
        withdraw_message(parts.resources, shard, shard.table(StoredMessage)[edited.message_id or ""])
        shard.update(shard.table(Turn)[edited.id], request=None, follows=None)
    obedience = Obedience(account, parts.indexer, parts.masker, shard, at, heard.session, message_id, heard.may_erase)
    outcomes = _outcomes_again(shard, earlier) if earlier else obedience.obey(reading)
    is_in_crisis = note_risk(shard, reading, at, is_repeat=earlier is not None)
    checkin = open_checkin(shard, at)
    is_barred = any(outcome.unstored for outcome in outcomes) or (request and is_forgotten_request(shard, request))
    stored = shard.table(StoredMessage).get(earlier.message_id) if earlier else None
    if stored and WITHHELD in stored.text and stored.text != message.text:
        stored = None  # The client resends words that have been cut out here, and the reply may repeat them.
    learnt: list[StoredFact] = []
    if message.text and account.is_learning(shard) and not earlier and not is_barred:
        key = shard.fingerprint(request.key) if request else None
        stored, learnt = remember(account, shard, message, heard.searchable, reading, request=key)
    zone, settings = zone_of(shard, parts.settings, at), parts.settings
    fallen_due = hand_over(shard, settings, at, stored.id if stored else None)
    if stored and not earlier:
        obey_reminders(parts.resources, settings, shard, stored, reading, at.astimezone(zone))
    wished = current_preferences(shard) | preference_changes(shard, reading.preferences)
    preferences = {name: value for name, value in wished.items() if value}
    return TurnScene(
        settings=parts.settings,
        resources=parts.resources,
        shard=shard,
        user_id=account.user_id,
        at=at,
        zone=zone,
        session=heard.session,
        language=preferences.get("language") or reading.passage.language or _last_language(shard),
        is_in_crisis=is_in_crisis,
        reading=reading,
        searchable=heard.searchable,
        query=heard.query,
        subject=heard.subject,
        resent=request.resent if request else frozenset(),
        preferences=preferences,
        outcomes=outcomes,
        message=stored,
        learnt=learnt,
        checkin=checkin,
        fallen_due=fallen_due,
        can_deliver=(parts.has_scheduler and shard is shard.root) or can_deliver(shard, settings, account.user_id, at),
    )


def _last_language(shard: Shard) -> str:
    last = latest_turn(shard)
    return last.brief.language if last and last.brief else "en"


def _brief(templates: Templates, turn: TurnScene, cues: list[Cue], budget: int, brief_id: str) -> Brief:
    version, mood, message = templates.version_for(turn.user_id), turn.reading.mood, turn.message
    text, parts = render(templates.macros("brief", turn.language, version), cues, budget)
    return Brief(
        text=text,
        mood=mood if message else replace(mood, cause=None),
        parts=parts,
        learnt=tuple(public_fact(turn.resources, turn.shard, fact) for fact in turn.learnt),
        preferences=turn.preferences,
        language=turn.language,
        id=brief_id,
        message_id=message.id if message else None,
        session=turn.session,
        template=version,
        speaker=turn.shard.room.speaker or None,
        controls=tuple(outcome.public for outcome in turn.outcomes if outcome.text is None),
    )


def _run_errands(parts: Parts, account: Account, *, deepening: bool) -> None:
    if stale_feeds(parts.settings.feeds):
        parts.errands.run(refresh_feeds, tuple(parts.settings.feeds))
    if deepening and parts.models.connected():
        parts.errands.run(read_again, parts, account)


def read_again(parts: Parts, account: Account, at: datetime | None = None) -> None:
    if model := parts.models.hidden():
        parts.second_reading(account).recent(model, at)
