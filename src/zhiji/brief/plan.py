"""Decides what a brief should hold, most important first."""

from dataclasses import replace

from zhiji.brief.cues import Cue, Section
from zhiji.brief.fact_cues import fact_cues, known_cues, portrait_cues, safety_cues
from zhiji.brief.group_cues import group_cues
from zhiji.brief.message_cues import found_cues, lately_cues, near_cues, plan_cues
from zhiji.brief.reach import Depth, Reach
from zhiji.brief.reminder_cues import reminder_cues
from zhiji.brief.turn_scene import TurnScene
from zhiji.mood.feelings import feeling_strength
from zhiji.mood.helplines import helplines_for
from zhiji.privacy.consent import set_controls
from zhiji.privacy.spoken_controls import Outcome
from zhiji.reader.commands import Action
from zhiji.storage.account import is_learning, is_paused, persona_of
from zhiji.storage.records import Asked, Controls, Question
from zhiji.types import Focus, Mood, Valence

_BEST = 5


def plan(turn: TurnScene, reach: Reach, heard: list[Cue], company: list[Cue]) -> list[Cue]:
    """It changes nothing. `heard` is what came of listening to the message, and `company` what could be raised."""
    mood, persona, wishes, now = turn.reading.mood, persona_of(turn.shard, turn.settings), turn.preferences, turn.now
    cues = [*_risk_cues(turn), *safety_cues(turn, reach), *map(_control_cue, turn.outcomes), *reminder_cues(turn)]
    if persona:
        cues.append(Cue(Section.PERSONA, "The operator's persona.", lambda say: say.persona(persona), required=True))
    if wishes:
        why = "They asked for replies like this."
        cues.append(Cue(Section.PREFERENCES, why, lambda say: say.preferences(**wishes), required=True))
    if not mood.crisis:
        cues += [*_mood_cues(mood, quotable=turn.message is not None), *_learning_cues(turn), *heard]
    cues.append(Cue(Section.GUIDANCE, "Always given.", lambda say: say.guidance(now), required=True))
    cues += group_cues(turn, reach)
    if turn.is_discreet:
        return cues
    cues += fact_cues(turn, reach)
    if not mood.crisis:
        cues += company
    found, portrait, lately = found_cues(turn, reach), portrait_cues(turn, reach), lately_cues(turn, reach)
    near = [*near_cues(turn, reach), *plan_cues(turn, reach)]
    if reach.depth == Depth.REVIEW:
        return _once([*cues, *portrait, *known_cues(turn), *found[:_BEST], *near, *lately, *found])
    if reach.depth == Depth.PAST:
        closest = [replace(cue, is_closest=not mood.crisis) for cue in _once(found)[:_BEST]]
        return _once([*cues, *closest, *found[: 2 * _BEST], *near, *found, *portrait, *lately])
    return _once([*cues, *found[:_BEST], *near, *portrait, *lately[:_BEST], *found, *lately])


def _once(cues: list[Cue]) -> list[Cue]:
    first: dict[object, Cue] = {}
    for cue in cues:
        first.setdefault(cue.ref or id(cue), cue)
    return list(first.values())


def note_planned(turn: TurnScene, cues: list[Cue]) -> None:
    """Records what a brief raises, so that it is not raised again and the next message can answer it."""
    for cue in cues:
        if cue.section == Section.INTRODUCTION:
            set_controls(turn.shard, introduced=True)
        elif cue.section == Section.CONSENT:
            set_controls(turn.shard, question=Question(Asked.CONSENT, turn.at, turn.session))


def refocused(cues: list[Cue], focus: Focus, mood: Mood) -> list[Cue]:
    """The same plan, with a model's judgement in place of the request for one. An opening that they asked for stays."""
    kept = (cue for cue in cues if cue.section not in (Section.JUDGEMENT, Section.MOOD))
    return [
        *(cue for cue in kept if cue.section != Section.OPENING or cue.required or focus.should_ask),
        *_mood_cues(mood, quotable=True),
        Cue(Section.FOCUS, "A hidden model call judged this.", lambda say: say.focus(focus), required=True),
    ]


def _control_cue(outcome: Outcome) -> Cue:
    done = outcome.done
    details = (outcome.has_zone, done.facts, done.messages, done.all, done, outcome.found, outcome.examples)
    return Cue(
        Section.CONTROL,
        "They asked for this.",
        lambda say: outcome.text or say.control(outcome.name, *details),
        required=True,
    )


def _risk_cues(turn: TurnScene) -> list[Cue]:
    mood = turn.reading.mood
    if mood.crisis or mood.concern:
        lines = helplines_for(turn.resources, turn.settings, turn.shard, turn.language)
        if turn.is_in_crisis:
            return [
                Cue(
                    Section.CRISIS,
                    "The message signals suicide or self-harm.",
                    lambda say: say.crisis(lines),
                    required=True,
                )
            ]
        section = Section.CRISIS if mood.crisis else Section.CONCERN
        return [Cue(section, "An uncertain signal of crisis.", lambda say: say.possible_crisis(lines), required=True)]
    if turn.shard.state(Controls).after_crisis(turn.at):
        why = "They were in crisis within the last 72 hours."
        return [Cue(Section.AFTERMATH, why, lambda say: say.aftermath(), required=True)]
    return []


def _mood_cues(mood: Mood, *, quotable: bool) -> list[Cue]:
    """Briefs are kept for a while, so the cause is left out of one whose message may not be."""
    if mood.valence == Valence.NEUTRAL and not mood.strain:
        return []
    felt = (mood.label, mood.valence, sorted(mood.strain), feeling_strength(mood), mood.cause if quotable else None)
    why = f"Read from this message (confidence {mood.confidence:.2f})."
    return [Cue(Section.MOOD, why, lambda say: say.mood(*felt), required=True)]


def _learning_cues(turn: TurnScene) -> list[Cue]:
    """Whether they are being remembered, which the model must not misstate."""
    controls = turn.shard.state(Controls)
    if any(outcome.name not in (Action.SHOW, Action.COMPANY) for outcome in turn.outcomes):
        return []
    if is_learning(turn.shard, turn.settings):
        if controls.introduced:
            return []
        return [Cue(Section.INTRODUCTION, "This is their first brief.", lambda say: say.introduction(), required=True)]
    if is_paused(turn.shard) or controls.consent is False:
        return [Cue(Section.PAUSED, "Learning is off.", lambda say: say.paused(), required=True)]
    return [Cue(Section.CONSENT, "The operator requires consent.", lambda say: say.consent(), required=True)]
