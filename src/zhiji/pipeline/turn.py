"""One turn: understand, remember, recall, plan, brief. And the reply that follows it."""

from dataclasses import dataclass, replace
from datetime import datetime

from zhiji.companion.brief import render
from zhiji.companion.focus import last_turns, needs_focus
from zhiji.companion.fresh import stale_feeds
from zhiji.companion.listening import hear_reply, listen
from zhiji.companion.pace import open_checkin
from zhiji.companion.plan import plan
from zhiji.companion.situation import Situation
from zhiji.memory.controls import set_controls
from zhiji.memory.episodes import CONVERSATION_GAP, Episode, Timeline
from zhiji.memory.facts import StoredFact, zone_of
from zhiji.memory.forgetting import Erased, remove_message
from zhiji.memory.preferences import current_preferences
from zhiji.memory.profile import public_fact
from zhiji.memory.turns import Turn, latest_turn, record_turn, repeated_turn, turn_of
from zhiji.pipeline.core import Core
from zhiji.pipeline.focusing import Draft, focused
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
    moment: Moment
    reading: Reading
    searchable: Passage
    at: datetime
    session: str
    request: Request | None


def take_turn(
    core: Core, user_id: str, text: str, at: datetime, session: str | None, mood: Mood | None, request: Request | None
) -> Brief:
    with core.store.read(user_id) as shard:
        if (earlier := _earlier(shard, request, at)) and earlier.brief:
            return earlier.brief
        session = session or _session_at(shard, at)
        context = context_of(core, shard, at, session)
        checkin = open_checkin(shard, at)
    passages = core.indexer.read([text])
    moment = read_moment(core.resources, passages[0])
    if checkin and moment not in SMALL_TALK:  # "Heya", hours later, is no answer to "What do you do for fun?"
        context = replace(context, last_reply=checkin.text)
    reading = core.reader.read(passages[0], context, mood)
    heard = _Heard(user_id, moment, reading, core.indexer.for_recall(passages)[0], at, session, request)
    with core.store.write(user_id) as shard:
        core.indexer.adopt(shard)
        draft = _respond(core, shard, heard)
        is_behind = core.indexer.is_behind(shard)
    if is_behind:
        core.index_later(user_id)
    if stale_feeds(core.settings.feeds):
        core.refresh_feeds_later()
    return focused(core, user_id, draft, keep_mood=mood is not None)


def record_reply(
    core: Core, user_id: str, text: str, at: datetime, session: str | None, to: Brief | None
) -> str | None:
    (searchable,) = core.indexer.for_recall(core.indexer.read([text]))
    with core.store.write(user_id) as shard:
        session = session or (to and to.session) or _session_at(shard, at)
        turn = turn_of(shard, to.id) if to else latest_turn(shard, session)
        answered = to.message_id if to else turn and turn.message_id
        # A reply repeats what it answers, so it is kept only while that message is.
        if not core.is_learning(shard) or ((to or turn) and (answered or "") not in shard.table(Episode)):
            return None
        core.indexer.adopt(shard)
        if to and turn and (regenerated := shard.table(Episode).get(turn.reply_id or "")):
            remove_message(shard, regenerated)
        reply, _ = remember(core, shard, Message(Role.ASSISTANT, text, at, session, id=new_id()), searchable)
        if turn:
            shard.update(turn, reply_id=reply.id)
        hear_reply(core.resources, shard, reply, searchable.folded, _opening_in(turn))
        is_behind = core.indexer.is_behind(shard)
    if is_behind:
        core.index_later(user_id)
    return reply.id


def _opening_in(turn: Turn | None) -> str | None:
    parts = turn.brief.parts if turn and turn.brief else ()
    return next((part.text for part in parts if part.section == "opening"), None)


def _earlier(shard: Shard, request: Request | None, at: datetime) -> Turn | None:
    if request is None:
        return None
    return repeated_turn(shard, shard.fingerprint(request.key), at, opens_chat=request.opens_chat)


def _request_id(shard: Shard, heard: _Heard) -> str | None:
    return shard.fingerprint(heard.request.key) if heard.request else None


def _session_at(shard: Shard, at: datetime) -> str:
    """A turn whose message was not stored keeps its conversation going too."""
    last = latest_turn(shard)
    if last and last.at <= at < last.at + CONVERSATION_GAP:
        return last.session
    return shard.view(Timeline).session_at(at)


def _respond(core: Core, shard: Shard, heard: _Heard) -> Draft:
    earlier = _earlier(shard, heard.request, heard.at)
    if earlier and earlier.brief:  # A twin of this request got here first.
        return Draft(earlier.brief, [], [])
    situation = _remember(core, shard, heard, earlier)
    cues = plan(situation, [] if earlier else listen(situation))
    version = core.templates.version_for(heard.user_id, core.settings.templates)
    text, parts = render(core.templates.macros("brief", situation.language, version), cues, core.settings.brief_tokens)
    mood = heard.reading.mood
    brief = Brief(
        text=text,
        mood=mood if situation.episode else replace(mood, cause=None),
        parts=parts,
        learnt=tuple(public_fact(core.resources, shard, fact) for fact in situation.learnt),
        preferences=situation.preferences,
        language=situation.language,
        id=earlier.brief_id if earlier else new_id(),
        message_id=situation.episode.id if situation.episode else None,
        session=heard.session,
        template=version,
    )
    if earlier:
        shard.update(earlier, brief=brief)
    else:
        record_turn(shard, brief, heard.at, heard.session, _request_id(shard, heard))
    return Draft(brief, cues, last_turns(situation) if needs_focus(situation) else [])


def _remember(core: Core, shard: Shard, heard: _Heard, earlier: Turn | None) -> Situation:
    """A repeated request whose brief has been dropped is briefed afresh, but runs no command and teaches nothing."""
    reading, at = heard.reading, heard.at
    outcome = None if earlier else obey(core, shard, reading, at, heard.session)
    if reading.mood.crisis:
        set_controls(shard, crisis_at=at)
    request, checkin = _request_id(shard, heard), open_checkin(shard, at)
    is_barred = (outcome and outcome.unstored) or (request or "") in shard.table(Erased)
    episode = shard.table(Episode).get(earlier.message_id or "") if earlier else None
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
