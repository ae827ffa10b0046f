"""One turn: understand, remember, recall, plan, brief."""

from dataclasses import dataclass, replace
from datetime import datetime

from zhiji.companion.brief import render
from zhiji.companion.focus import last_turns, needs_focus
from zhiji.companion.fresh import refresh_feeds, stale_feeds
from zhiji.companion.listening import listen
from zhiji.companion.pace import open_checkin
from zhiji.companion.plan import note_planned, plan
from zhiji.companion.situation import Cue, Situation
from zhiji.memory.controls import set_controls
from zhiji.memory.episodes import Episode, Timeline
from zhiji.memory.facts import StoredFact, zone_of
from zhiji.memory.forgetting import Erased
from zhiji.memory.preferences import current_preferences
from zhiji.memory.profile import public_fact
from zhiji.memory.turns import Turn, latest_turn, record_turn, repeated_turn, session_at
from zhiji.pipeline.core import Core
from zhiji.pipeline.deepening import deepen, has_batch
from zhiji.pipeline.focusing import focused
from zhiji.pipeline.learning import context_of, preference_changes, remember
from zhiji.pipeline.obeying import obey
from zhiji.records import Brief, Message, Mood, Role
from zhiji.storage.shard import Shard, new_id
from zhiji.understand.moments import SMALL_TALK, Moment, read_moment
from zhiji.understand.passage import Passage
from zhiji.understand.reading import Reading


@dataclass(frozen=True, slots=True)
class Request:
    """Names a client's request, so that its regenerations and tool steps are not taken for new turns.

    `key` is the same whenever the same chat is resent up to the same user message. `opens_chat` is True when that
    message is the chat's first and nothing follows it.
    """

    key: str
    opens_chat: bool = False


@dataclass(frozen=True, slots=True)
class _Heard:
    user_id: str
    reading: Reading
    searchable: Passage
    moment: Moment
    at: datetime
    session: str
    request: Request | None


def take_turn(
    core: Core, user_id: str, text: str, at: datetime, session: str | None, mood: Mood | None, request: Request | None
) -> Brief:
    """Understanding, the slow part, holds no lock. Everything after it is one transaction."""
    with core.store.read(user_id) as shard:
        if (earlier := _earlier(shard, request, at)) and earlier.brief:
            return earlier.brief
        session = session or session_at(shard, at)
        context, previous = context_of(core, shard, at, session), shard.view(Timeline).latest(at)
        checkin = open_checkin(shard, at)

    (passage,) = passages = core.indexer.read([core.masker.mask(user_id, Role.USER, text, previous)])
    moment = read_moment(core.resources, passage)
    if checkin and moment not in SMALL_TALK:  # "Heya", hours later, is no answer to "What do you do for fun?"
        context = replace(context, last_reply=checkin.text)
    reading = core.reader.read(passage, context, mood)
    heard = _Heard(user_id, reading, core.indexer.for_recall(passages)[0], moment, at, session, request)

    with core.indexer.adding(user_id) as shard:
        if (earlier := _earlier(shard, request, at)) and earlier.brief:  # A twin of this request got here first.
            return earlier.brief
        situation = _remember(core, shard, heard, earlier)
        cues = plan(situation, [] if earlier else listen(situation))
        note_planned(situation, cues)
        brief = _brief(core, situation, cues, earlier.brief_id if earlier else new_id())
        record_turn(shard, brief, at, session, _request_id(shard, request), earlier)
        turns = last_turns(situation) if needs_focus(situation) else []
        is_worth_deepening = core.settings.deepen and has_batch(shard)

    brief = focused(core, user_id, brief, cues, turns, keep_mood=mood is not None) if turns else brief
    _run_errands(core, user_id, deepening=is_worth_deepening)
    return brief


def _request_id(shard: Shard, request: Request | None) -> str | None:
    return shard.fingerprint(request.key) if request else None


def _earlier(shard: Shard, request: Request | None, at: datetime) -> Turn | None:
    if request is None:
        return None
    return repeated_turn(shard, shard.fingerprint(request.key), at, opens_chat=request.opens_chat)


def _remember(core: Core, shard: Shard, heard: _Heard, earlier: Turn | None) -> Situation:
    """A repeated request whose brief has been dropped is briefed afresh, but runs no command and teaches nothing."""
    reading, at = heard.reading, heard.at
    outcome = None if earlier else obey(core, shard, reading, at, heard.session)
    if reading.mood.crisis:
        set_controls(shard, crisis_at=at)
    request, checkin = _request_id(shard, heard.request), open_checkin(shard, at)
    is_barred = (outcome and outcome.unstored) or request in shard.table(Erased)
    episode = shard.table(Episode).get(earlier.message_id) if earlier else None
    learnt: list[StoredFact] = []
    if reading.passage.text and core.is_learning(shard) and not earlier and not is_barred:
        message = Message(Role.USER, reading.passage.text, at, heard.session, id=new_id())
        episode, learnt = remember(core, shard, message, heard.searchable, reading, request=request)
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
        outcome=outcome,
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
