"""One turn: understand, remember, recall, plan, brief."""

from dataclasses import dataclass, replace
from datetime import datetime

from zhiji.companion.brief import render
from zhiji.companion.focus import last_turns, needs_focus
from zhiji.companion.fresh import refresh_feeds, stale_feeds
from zhiji.companion.listening import listen
from zhiji.companion.pace import open_checkin
from zhiji.companion.plan import note_planned, plan
from zhiji.companion.situation import Cue, Outcome, Situation
from zhiji.memory.controls import set_controls
from zhiji.memory.episodes import WITHHELD, Episode, Timeline
from zhiji.memory.facts import StoredFact, zone_of
from zhiji.memory.preferences import current_preferences
from zhiji.memory.privacy import withdraw_message
from zhiji.memory.profile import public_fact
from zhiji.memory.turns import (
    Turn,
    basis_of,
    edited_turn,
    is_forgotten_request,
    latest_turn,
    record_turn,
    repeated_turn,
    session_at,
)
from zhiji.pipeline.core import Core
from zhiji.pipeline.deepening import deepen, has_batch
from zhiji.pipeline.focusing import focused
from zhiji.pipeline.learning import context_of, preference_changes, remember
from zhiji.pipeline.obeying import Obedience
from zhiji.records import Brief, Message, Mood, Request, Role
from zhiji.storage.shard import Shard, new_id
from zhiji.understand.moments import SMALL_TALK, Moment, read_moment
from zhiji.understand.passage import Passage
from zhiji.understand.reading import Reading


@dataclass(frozen=True, slots=True)
class _Heard:
    user_id: str
    reading: Reading
    searchable: Passage
    moment: Moment
    at: datetime
    session: str
    request: Request | None
    may_erase: bool


def take_turn(
    core: Core,
    user_id: str,
    text: str,
    at: datetime,
    session: str | None,
    mood: Mood | None,
    request: Request | None,
    *,
    may_erase: bool,
) -> Brief:
    """Understanding, the slow part, holds no lock. Everything after it is one transaction."""
    with core.store.read(user_id) as shard:
        if reused := _still_true(shard, earlier := _earlier(core, shard, request, at)):
            return reused
        session = session or (earlier.session if earlier else session_at(shard, at))
        context, previous = context_of(core, shard, at, session), shard.view(Timeline).latest(at)
        checkin = open_checkin(shard, at)

    (passage,) = passages = core.indexer.read([core.masker.mask(user_id, Role.USER, text, previous)])
    moment = read_moment(core.resources, passage)
    if checkin and moment not in SMALL_TALK:  # "Heya", hours later, is no answer to "What do you do for fun?"
        context = replace(context, last_reply=checkin.text)
    reading = core.reader.read(passage, context, mood)
    heard = _Heard(user_id, reading, core.indexer.for_recall(passages)[0], moment, at, session, request, may_erase)

    with core.indexer.adding(user_id) as shard:
        if reused := _still_true(shard, earlier := _earlier(core, shard, request, at)):
            return reused  # A twin of this request got here first.
        was_learning = core.is_learning(shard)
        situation = _remember(core, shard, heard, earlier)
        is_learning = core.is_learning(shard)
        cues = plan(situation, listen(situation) if is_learning and not earlier else [])
        note_planned(situation, cues)
        brief = _brief(core, situation, cues, earlier.brief_id if earlier else new_id())
        if is_learning or (was_learning and not earlier):
            set_controls(shard, missed_a_turn=not is_learning)
            record_turn(shard, brief, at, request, earlier)
        turns = last_turns(situation) if needs_focus(situation) else []
        is_worth_deepening = core.settings.deepen and has_batch(shard)

    brief = focused(core, user_id, brief, cues, turns, keep_mood=mood is not None) if turns else brief
    _run_errands(core, user_id, deepening=is_worth_deepening)
    return brief


def _earlier(core: Core, shard: Shard, request: Request | None, at: datetime) -> Turn | None:
    return repeated_turn(shard, request, at, is_learning=core.is_learning(shard)) if request else None


def _still_true(shard: Shard, earlier: Turn | None) -> Brief | None:
    return earlier.brief if earlier and earlier.message_id and earlier.basis == basis_of(shard) else None


def _outcomes_again(shard: Shard, earlier: Turn) -> list[Outcome]:
    parts = earlier.brief.parts if earlier.brief and earlier.basis == basis_of(shard) else ()
    return [Outcome("repeated", is_discreet=True, text=part.text) for part in parts if part.section == "control"]


def _remember(core: Core, shard: Shard, heard: _Heard, earlier: Turn | None) -> Situation:
    """A repeated request whose brief no longer holds is briefed afresh, but runs no command and teaches nothing."""
    reading, at, request = heard.reading, heard.at, heard.request
    message = Message(Role.USER, reading.passage.text, at, heard.session, id=(message_id := new_id()))
    if request and not earlier and (edited := edited_turn(shard, request, message.text)):
        withdraw_message(core.resources, shard, shard.table(Episode)[edited.message_id or ""])
        shard.update(shard.table(Turn)[edited.id], request=None, follows=None)
    obedience = Obedience(core, shard, heard.user_id, at, heard.session, message_id, heard.may_erase)
    outcomes = _outcomes_again(shard, earlier) if earlier else obedience.obey(reading)
    if reading.mood.crisis:
        set_controls(shard, crisis_at=at)
    checkin = open_checkin(shard, at)
    is_barred = any(outcome.unstored for outcome in outcomes) or (request and is_forgotten_request(shard, request))
    episode = shard.table(Episode).get(earlier.message_id) if earlier else None
    if episode and WITHHELD in episode.text and episode.text != message.text:
        episode = None  # The client resends words that have been cut out here, and the reply may repeat them.
    learnt: list[StoredFact] = []
    if message.text and core.is_learning(shard) and not earlier and not is_barred:
        key = shard.fingerprint(request.key) if request else None
        episode, learnt = remember(core, shard, message, heard.searchable, reading, request=key)
    wished = current_preferences(shard) | preference_changes(shard, reading.preferences)
    preferences = {name: value for name, value in wished.items() if value}
    return Situation(
        settings=core.settings,
        resources=core.resources,
        shard=shard,
        user_id=heard.user_id,
        at=at,
        zone=zone_of(shard, core.settings, at),
        session=heard.session,
        language=preferences.get("language") or reading.passage.language or _last_language(shard),
        moment=heard.moment,
        reading=reading,
        searchable=heard.searchable,
        preferences=preferences,
        outcomes=outcomes,
        episode=episode,
        learnt=learnt,
        checkin=checkin,
    )


def _last_language(shard: Shard) -> str:
    last = latest_turn(shard)
    return last.brief.language if last and last.brief else "en"


def _brief(core: Core, situation: Situation, cues: list[Cue], brief_id: str) -> Brief:
    version, mood, episode = core.templates.version_for(situation.user_id), situation.reading.mood, situation.episode
    text, parts = render(core.templates.macros("brief", situation.language, version), cues, core.settings.brief_tokens)
    return Brief(
        text=text,
        mood=mood if episode else replace(mood, cause=None),
        parts=parts,
        learnt=tuple(public_fact(core.resources, situation.shard, fact) for fact in situation.learnt),
        preferences=situation.preferences,
        language=situation.language,
        id=brief_id,
        message_id=episode.id if episode else None,
        session=situation.session,
        template=version,
    )


def _run_errands(core: Core, user_id: str, *, deepening: bool) -> None:
    if stale_feeds(core.settings.feeds):
        core.errands.run(refresh_feeds, tuple(core.settings.feeds))
    if deepening and core.chat_model():
        core.errands.run(deepen, core, user_id)
