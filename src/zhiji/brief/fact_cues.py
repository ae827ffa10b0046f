"""Picks the facts that bear on a turn."""

from collections.abc import Iterable, Iterator
from datetime import date

from zhiji.brief.cues import Cue, FactLine, Section
from zhiji.brief.reach import SCANNED_CHARACTERS, Depth, Reach
from zhiji.brief.turn_scene import TurnScene
from zhiji.privacy.covers import shown_fact, shown_label, to_withhold
from zhiji.reader.commands import Action
from zhiji.recall.fact_meanings import FactMeanings
from zhiji.recall.relevance import related
from zhiji.storage.fact_index import FactIndex
from zhiji.storage.records import WITHHELD, StoredFact, StoredMessage, StoredPerson
from zhiji.text.attributes import CLOSE_FAMILY, attribute_of, attributes
from zhiji.text.patterns import phrasebooks
from zhiji.text.spelling import excerpt
from zhiji.types import USABLE_CONFIDENCE, Source, Valence

_MOST_FACTS = 4
_MOST_FACTS_OF_A_PERSON = 6
_MOST_FACTS_ON_REQUEST = 40
_MOST_PEOPLE, _MOST_PLANS = 6, 3
_QUOTE_CHARACTERS = 160
_WHO_THEY_ARE = ("age", "job", "employer", "education", "home", "hometown", "marital_status", "pets")
_PLANS = ("event", "goal", "state")


def safety_cues(turn: TurnScene, reach: Reach) -> list[Cue]:
    """Their allergies and close family's in every turn, doubtful ones too. Other constraints where they may matter."""
    index = turn.shard.view(FactIndex)
    family = [person.id for person in turn.shard.table(StoredPerson) if person.importance >= CLOSE_FAMILY]
    owners = dict.fromkeys([None, *family, *(person.id for person in reach.people)])
    facts = [fact for owner in owners for fact in index.standing(owner, "allergy") if not fact.private]
    if reach.is_bodily or reach.is_confiding or reach.depth == Depth.REVIEW:
        names = [name for name, attribute in attributes(turn.resources).items() if attribute.safety]
        theirs = (None, *(person.id for person in reach.people))
        facts += _usable(turn, (fact for one in theirs for name in names for fact in index.standing(one, name)))
    if reach.depth != Depth.BARE:
        facts += _usable(turn, (fact for owner in owners for fact in index.standing(owner, "diet")))
    return [_fact_cue(turn, fact, "A safety constraint.", is_safety=True) for fact in facts]


def constraint_cues(turn: TurnScene, speaker: str) -> list[Cue]:
    """What another member of a group cannot eat."""
    index = turn.shard.view(FactIndex)
    facts = [*(fact for fact in index.standing(None, "allergy") if not fact.private), *turn.usable("diet")]
    return [_fact_cue(turn, fact, "Of another speaker.", is_safety=True, speaker=speaker) for fact in facts]


def fact_cues(turn: TurnScene, reach: Reach) -> list[Cue]:
    return [_fact_cue(turn, fact, why) for why, facts in _candidates(turn, reach) for fact in _usable(turn, facts)]


def portrait_cues(turn: TurnScene, reach: Reach) -> list[Cue]:
    """Who they are, what is going on and coming up, and who is in their life."""
    if reach.depth == Depth.BARE:
        return []
    index, today, more = turn.shard.view(FactIndex), turn.now.date(), 3 if reach.depth == Depth.REVIEW else 1
    people = sorted(turn.shard.table(StoredPerson), key=lambda person: -person.importance)[: _MOST_PEOPLE * more]
    own = [fact for name in _WHO_THEY_ARE for fact in _usable(turn, index.standing(None, name))[:2]]
    owners = (None, *(person.id for person in people)) if reach.is_about_them else ()
    plans = _usable(turn, (fact for owner in owners for name in _PLANS for fact in index.standing(owner, name)))
    plans = [fact for fact in plans if _is_discreet(turn, reach, fact)]
    # The next ones first, and then the latest.
    plans.sort(key=lambda fact: fact.on if fact.on and fact.on >= today else date.max)
    reviewed = people if reach.depth == Depth.REVIEW else []
    birthdays = _usable(turn, (fact for person in reviewed for fact in index.standing(person.id, "birthday")))
    return [
        *(_fact_cue(turn, fact, "Who they are.", is_brief=fact.confidence >= USABLE_CONFIDENCE) for fact in own),
        *(_fact_cue(turn, fact, "What is going on or coming up.") for fact in plans[: _MOST_PLANS * more]),
        *(_fact_cue(turn, fact, "A birthday.", is_brief=True) for fact in birthdays),
        *_people_cues(turn, people),
    ]


def known_cues(turn: TurnScene) -> list[Cue]:
    """Everything else, for someone who asks what is known about them."""
    facts = _usable(turn, turn.shard.table(StoredFact))[:_MOST_FACTS_ON_REQUEST] if turn.did(Action.SHOW) else []
    return [_fact_cue(turn, fact, "They asked what is known.", is_brief=True) for fact in facts]


def _people_cues(turn: TurnScene, people: list[StoredPerson]) -> list[Cue]:
    """Not someone whose relationship is hidden, or of whom nothing is believed."""
    index = turn.shard.view(FactIndex)

    def is_known(person: StoredPerson) -> bool:
        if person.relationship:
            return bool(shown_label(turn.resources, turn.shard, person, turn.language))
        return any(map(turn.may_use, index.about(person.id)))

    named = [_who(turn, one) for one in people if one.name and is_known(one) and not to_withhold(turn.shard, one.name)]
    return [Cue(Section.FACT, "Who is in their life.", lambda say: say.people(named))] if named else []


def _is_discreet(turn: TurnScene, reach: Reach, fact: StoredFact, *, is_related: bool = False) -> bool:
    if attribute_of(turn.resources, fact.attribute).sensitive:
        return reach.is_open or reach.is_bodily
    message = turn.shard.table(StoredMessage).get(fact.said.message_id)
    return message is None or reach.may_quote(turn, message, is_related=is_related)


def _usable(turn: TurnScene, facts: Iterable[StoredFact]) -> list[StoredFact]:
    """Newest first."""
    return sorted(filter(turn.may_use, facts), key=lambda fact: fact.said.at, reverse=True)


def _candidates(turn: TurnScene, reach: Reach) -> Iterator[tuple[str, list[StoredFact]]]:
    shard, reading = turn.shard, turn.reading
    index, opening = shard.view(FactIndex), reading.passage.folded[:SCANNED_CHARACTERS]
    yield "What to call them.", index.standing(None, "nickname") + index.standing(None, "name")
    yield "They asked for this in every reply.", index.standing(None, "wish")
    if reading.mood.valence == Valence.NEGATIVE:
        yield "They seem upset.", index.standing(None, "comfort_style") + index.standing(None, "learning_style")
    for name, facts in _called_for(turn, index, opening):
        yield f"This kind of message calls for {name}.", facts
    just_said = {fact.id for fact in turn.learnt if len(fact.statements) == 1}
    has_older = len(shard.table(StoredFact)) > len(just_said)
    alike = (
        related(
            turn.resources,
            shard.view(FactMeanings),
            turn.subject,
            limit=_MOST_FACTS,
        )
        if has_older
        else []
    )
    for fact_id, score in alike:
        fact = shard.table(StoredFact)[fact_id]
        if fact_id not in just_said and _is_discreet(turn, reach, fact, is_related=reach.depth != Depth.BARE):
            yield f"Related to this message (score {score:.2f}).", [fact]
    for person in reach.people:
        facts = _usable(turn, (fact for fact in index.about(person.id) if fact.id not in just_said))
        facts = [fact for fact in facts if fact.attribute == "relationship" or _is_discreet(turn, reach, fact)]
        # Each line says how they are related, so that fact is needed only when there is no other.
        telling = [fact for fact in facts if fact.attribute not in ("relationship", "contact")] or facts
        yield "This person is mentioned.", telling[:_MOST_FACTS_OF_A_PERSON]


def _called_for(turn: TurnScene, index: FactIndex, folded: str) -> Iterator[tuple[str, list[StoredFact]]]:
    """Some facts matter to messages that share no meaning with them, as home does to a question about the weather."""
    for book in phrasebooks(turn.resources, "signs"):
        for name in book.names():
            if (facts := index.standing(None, name)) and book[name].search(folded):
                yield name, facts


def _who(turn: TurnScene, person: StoredPerson) -> str:
    return " ".join(filter(None, [shown_label(turn.resources, turn.shard, person, turn.language), person.name]))


def _fact_cue(
    turn: TurnScene, fact: StoredFact, why: str, *, is_safety: bool = False, is_brief: bool = False, speaker: str = ""
) -> Cue:
    attribute = attribute_of(turn.resources, fact.attribute)
    person = turn.shard.table(StoredPerson).get(fact.person_id)
    shown = shown_fact(turn.resources, turn.shard, fact)
    value, quote = excerpt(shown.value, _QUOTE_CHARACTERS), excerpt(shown.quote, _QUOTE_CHARACTERS)
    source = turn.shard.table(StoredMessage).get(fact.said.message_id)
    is_resent = source is not None and source.text in turn.resent
    line: FactLine = {
        "speaker": speaker,
        "who": speaker or (_who(turn, person) or WITHHELD if person else ""),
        "label": attribute.zh if turn.language == "zh" else attribute.en,
        "value": value,
        "quote": quote if fact.source == Source.STATED and not (is_brief or is_resent) else "",
        "inferred": fact.source == Source.INFERRED,
        "unconfirmed": fact.needs_confirmation(attribute),
        "day": fact.said.at.astimezone(turn.zone).date(),
        "on": fact.on,
        "clock": fact.clock,
        "moved_from": fact.moved_from,
        "done": fact.is_done,
    }
    if is_safety:
        return Cue(Section.SAFETY, why, lambda say: say.safety(line), fact.id, required=fact.attribute == "allergy")
    return Cue(Section.FACT, why, lambda say: say.fact(line), fact.id)
