"""Decides what a brief should hold, most important first."""

from zhiji.companion.evidence import episode_cues, fact_cues, safety_cues
from zhiji.companion.feelings import feeling_strength
from zhiji.companion.helplines import helplines
from zhiji.companion.openings import company_cues, note_task
from zhiji.companion.raised import note_offered
from zhiji.companion.situation import Cue, Situation
from zhiji.memory.controls import Controls, Question, set_controls
from zhiji.memory.facts import zone_name
from zhiji.records import Focus, Mood, Valence
from zhiji.understand.answers import Asked
from zhiji.zones import parse_zone


def plan(situation: Situation, heard: list[Cue]) -> list[Cue]:
    """It changes nothing. `heard` is what came of listening to the message."""
    mood, settings = situation.reading.mood, situation.settings
    cues = [*_risk_cues(situation), *safety_cues(situation)]
    for outcome in situation.outcomes:
        data = {"name": outcome.name, **outcome.details}
        cues.append(Cue("control", "They asked for this.", data, required=True, text=outcome.text))
    if settings.persona:
        cues.append(Cue("persona", "The operator's persona.", {"text": settings.persona}, required=True))
    if situation.preferences:
        cues.append(Cue("preferences", "They asked for replies like this.", situation.preferences, required=True))
    if not mood.crisis:
        cues += _mood_cues(mood, quotable=situation.episode is not None)
        cues += [*_standing_cues(situation), *heard]
    cues.append(Cue("guidance", "Always given.", {"now": situation.at.astimezone(situation.zone)}, required=True))
    if any(outcome.is_discreet for outcome in situation.outcomes):
        return cues
    cues += fact_cues(situation, {cue.ref for cue in cues})
    if mood.crisis:
        return cues
    company = company_cues(situation)
    cues += [cue for cue in company if cue.section != "covered"]
    cues += [cue for cue in episode_cues(situation, {cue.ref for cue in cues}) if cue.ref not in {c.ref for c in heard}]
    return cues + [cue for cue in company if cue.section == "covered"]


def note_planned(situation: Situation, cues: list[Cue]) -> None:
    """Records what a brief raises, so that it is not raised again and the next message can answer it."""
    shard, at, session = situation.shard, situation.at, situation.session
    note_task(situation)
    for cue in cues:
        if cue.opening:
            note_offered(shard, cue.opening, at, session)
        elif cue.section == "introduction":
            set_controls(shard, introduced=True)
        elif cue.section == "consent":
            set_controls(shard, question=Question(Asked.CONSENT, at, session))


def refocused(cues: list[Cue], focus: Focus, mood: Mood) -> list[Cue]:
    """The same plan, with a model's judgement in place of the request for one."""
    superseded = {"judgement", "mood"} if focus.should_ask else {"judgement", "mood", "opening"}
    return [
        *(cue for cue in cues if cue.section not in superseded or cue.data.get("wanted")),
        *_mood_cues(mood, quotable=True),
        Cue("focus", "A hidden model call judged this.", {"focus": focus}, required=True),
    ]


def _risk_cues(situation: Situation) -> list[Cue]:
    mood = situation.reading.mood
    if mood.crisis:
        name = zone_name(situation.shard, situation.settings)
        zone, region = parse_zone(name) if name else None, situation.settings.region
        help_line = helplines(situation.resources, zone=zone, region=region, language=situation.language)
        return [Cue("crisis", "The message signals suicide or self-harm.", {"help": help_line}, required=True)]
    if mood.concern:
        return [Cue("concern", "A weak signal of crisis.", required=True)]
    if situation.shard.state(Controls).after_crisis(situation.at):
        return [Cue("aftermath", "They were in crisis within the last 72 hours.", required=True)]
    return []


def _mood_cues(mood: Mood, *, quotable: bool) -> list[Cue]:
    """Briefs are kept for a while, so the cause is left out of one whose message may not be."""
    if mood.valence == Valence.NEUTRAL and not mood.strain:
        return []
    data = {
        "label": mood.label,
        "valence": mood.valence,
        "strain": sorted(mood.strain),
        "strength": feeling_strength(mood),
        "cause": mood.cause if quotable else None,
    }
    return [Cue("mood", f"Read from this message (confidence {mood.confidence:.2f}).", data, required=True)]


def _standing_cues(situation: Situation) -> list[Cue]:
    """Whether they are being remembered, which the model must not misstate."""
    controls = situation.shard.state(Controls)
    if any(outcome.name not in ("show", "company") for outcome in situation.outcomes):
        return []
    if controls.is_learning(situation.settings):
        if controls.introduced:
            return []
        return [Cue("introduction", "This is their first brief.", required=True)]
    if controls.paused or controls.consent is False:
        return [Cue("paused", "Learning is off.", required=True)]
    return [Cue("consent", "The operator requires consent.", required=True)]
