"""A hidden model call that finds what matters in a turn. It runs between two transactions, and never fails the turn."""

import logging
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import islice

from zhiji.brief.cues import Cue, Section
from zhiji.brief.layout import render
from zhiji.brief.plan import refocused
from zhiji.brief.turn_scene import TurnScene
from zhiji.errors import ChatModelError
from zhiji.messages.turns import turn_of
from zhiji.models.connection import ChatModels
from zhiji.mood.feelings import feeling_strength
from zhiji.reader.fusion import VALENCES
from zhiji.reader.moments import SMALL_TALK, Moment, says
from zhiji.settings import Settings
from zhiji.storage.account import Account
from zhiji.storage.records import StoredMessage
from zhiji.storage.timeline import Timeline
from zhiji.text.spelling import excerpt, fold
from zhiji.text.templates import Templates, as_line
from zhiji.types import Brief, Emotion, Focus, Mood, Role, Valence

_TURNS = 6
_TURN_CHARACTERS = 600
_FIELD_CHARACTERS = 100
_SECOND_OPINION = 0.7
_SECOND_INTENSITY = 0.5

log = logging.getLogger("zhiji")

_EVIDENCE = (Section.SAFETY, Section.FACT, Section.MESSAGE)

Line = tuple[Role, str]


@dataclass(frozen=True, slots=True)
class Answer:
    """As the model gave it."""

    primary_focus: str
    secondary_focus: str | None = None
    why_now: str | None = None
    should_ask: bool | None = None
    candidate_anchor_span: str | None = None
    mood: str | None = None
    mood_cause: str | None = None


def needs_focus(turn: TurnScene) -> bool:
    """Never in a crisis, which must not wait, nor for a message that is not being kept, nor unasked."""
    mood, setting = turn.reading.mood, turn.settings.focus
    if setting == "never" or turn.message is None or mood.crisis:
        return False
    if setting == "always":
        return True
    if not turn.settings.small_model or turn.outcomes or turn.moment in SMALL_TALK:
        return False
    is_emotional = mood.valence != Valence.NEUTRAL and feeling_strength(mood) != "mild"
    if is_emotional or mood.strain or mood.concern or turn.moment == Moment.PERSONAL:
        return True
    return any(says(turn.resources, sign, turn.reading.passage.folded) for sign in ("ambiguous", "advice"))


def last_turns(turn: TurnScene) -> list[Line]:
    """Oldest first, ending with this message."""
    recent = islice(turn.shard.view(Timeline).before(turn.at, turn.session), _TURNS)
    return [(message.role, excerpt(message.visible, _TURN_CHARACTERS)) for message in recent][::-1]


def checked_focus(answer: Answer, turns: list[Line]) -> Focus | None:
    if not (primary := _short(answer.primary_focus)):
        return None
    anchor = _own_words(answer.candidate_anchor_span, turns)
    return Focus(primary, _short(answer.secondary_focus), _short(answer.why_now), bool(answer.should_ask), anchor)


def second_opinion(mood: Mood, answer: Answer, turns: list[Line]) -> Mood:
    """The model reads sarcasm better, so its label wins. It cannot take away strain or a sign of risk."""
    label = next((label for label in Emotion if label == (answer.mood or "").strip().lower()), None)
    cause = _own_words(answer.mood_cause, turns)
    if label is None or label == mood.label or mood.concern:
        return replace(mood, cause=cause or mood.cause)
    valence = Valence.NEGATIVE if mood.strain and label != Emotion.JOY else VALENCES[label]
    intensity = max(mood.intensity, _SECOND_INTENSITY) if label != Emotion.NEUTRAL else 0.0
    return replace(mood, label=label, valence=valence, confidence=_SECOND_OPINION, intensity=intensity, cause=cause)


def _short(text: str | None) -> str | None:
    return excerpt(text or "", _FIELD_CHARACTERS) or None


def _own_words(span: str | None, turns: list[Line]) -> str | None:
    """The span as the person typed it, or None if they never did."""
    wanted = " ".join(fold(span or "").split()).strip("\"'「」 ")
    if not any(map(str.isalnum, wanted)):
        return None
    for role, text in reversed(turns):
        if role == Role.USER and (start := fold(text).find(wanted)) >= 0:
            return _short(text[start : start + len(wanted)])
    return None


def focused(
    account: Account,
    templates: Templates,
    models: ChatModels,
    brief: Brief,
    cues: list[Cue],
    turns: list[Line],
    budget: int,
    *,
    keep_mood: bool,
) -> Brief:
    """`keep_mood` is for a mood that the host has had a say in, from signs that the model cannot see."""
    try:
        answer = _ask(account.settings, templates, models, brief, turns)
        return _with_focus(account, templates, brief, cues, turns, budget, answer, keep_mood) if answer else brief
    except Exception as error:  # noqa: BLE001 (the message is stored and has a brief, whatever a host sends back)
        level = logging.INFO if isinstance(error, ChatModelError | TimeoutError) else logging.WARNING
        log.log(level, "The turn goes on without a focus (%s).", type(error).__name__)
        return brief


def _with_focus(
    account: Account,
    templates: Templates,
    brief: Brief,
    cues: list[Cue],
    turns: list[Line],
    budget: int,
    answer: Answer,
    keep_mood: bool,
) -> Brief:
    if (focus := checked_focus(answer, turns)) is None:
        return brief
    mood = brief.mood if keep_mood else second_opinion(brief.mood, answer, turns)
    macros = templates.macros("brief", brief.language, brief.template)
    text, parts = render(macros, refocused(cues, focus, mood), budget)
    better = replace(brief, text=text, parts=parts, mood=mood, focus=focus)
    with account.write() as shard:
        turn, message = turn_of(shard, brief.id), shard.table(StoredMessage).get(brief.message_id)
        if turn and turn.brief and message:  # Otherwise something was hidden or forgotten meanwhile.
            shard.update(turn, brief=better)
            if mood.label != brief.mood.label:
                shard.update(message, feeling=replace(mood, cause=None))
    return better


def _ask(
    settings: Settings, templates: Templates, models: ChatModels, brief: Brief, turns: list[Line]
) -> Answer | None:
    if (model := models.hidden()) is None:
        return None
    deadline = settings.focus_deadline
    prompt = templates.macros("focus", brief.language, brief.template).prompt(
        turns=[(role, as_line(text)) for role, text in turns],
        evidence=[part.text for part in brief.parts if part.section in _EVIDENCE],
    )
    # The client's own timeouts apply to each read, so only waiting from outside bounds the whole call.
    caller = ThreadPoolExecutor(1, thread_name_prefix="zhiji-focus")
    try:
        return caller.submit(model.ask_json, str(prompt), Answer, deadline=deadline).result(deadline)
    finally:
        caller.shutdown(wait=False)
