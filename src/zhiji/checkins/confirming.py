"""Asks whether a guess is right."""

from dataclasses import replace
from datetime import timedelta
from itertools import takewhile

from zhiji.facts.tool_rules import Offer, tool_rules
from zhiji.messages.raised import Opening, raised
from zhiji.messages.scene import Scene
from zhiji.messages.wording import called, worded, wordings
from zhiji.storage.fact_index import quote_of
from zhiji.storage.records import Evidence, Purpose, StoredFact, StoredPerson
from zhiji.storage.shard import Record, Shard
from zhiji.text.attributes import attribute_of
from zhiji.text.spelling import excerpt
from zhiji.types import Source

_WORTH_CONFIRMING = 0.6  # of the confidence that would be believed
_STILL_WORTH_CONFIRMING = timedelta(days=14)
_QUOTE_CHARACTERS = 80


class Guesses:
    """The doubtful facts that may be worth a question."""

    def __init__(self, shard: Shard) -> None:
        self.by_id: dict[str, StoredFact] = {}
        for fact in shard.table(StoredFact):
            self.changed(None, fact)

    @property
    def nbytes(self) -> int:
        return 100 * len(self.by_id)

    def changed(self, old: Record | None, new: Record | None) -> None:
        if isinstance(old, StoredFact):
            self.by_id.pop(old.id, None)
        if isinstance(new, StoredFact) and not (new.private or new.ended_at):
            is_doubtful = not new.is_believed and new.confidence >= new.believed_from * _WORTH_CONFIRMING
            if is_doubtful or (new.source == Source.INFERRED and not new.person_id):
                self.by_id[new.id] = new


def confirmations(scene: Scene) -> list[Opening]:
    """Newest first. Each is asked once, and one that is left unsettled is not followed by another of its kind."""
    guesses = sorted(scene.shard.view(Guesses).by_id.values(), key=lambda fact: fact.said.at, reverse=True)
    recent = takewhile(lambda fact: scene.at - fact.said.at < _STILL_WORTH_CONFIRMING, guesses)
    openings = [(fact, opening) for fact in recent if (opening := _confirmation(scene, fact))]
    asked = {fact.attribute for fact in guesses if openings and raised(scene.shard, Purpose.CONFIRM, fact.id).times}
    return [opening for fact, opening in openings if fact.attribute not in asked]


def _confirmation(scene: Scene, fact: StoredFact) -> Opening | None:
    attribute, record = attribute_of(scene.resources, fact.attribute), raised(scene.shard, Purpose.CONFIRM, fact.id)
    if record.times or not fact.is_current(attribute, scene.at):
        return None
    is_chinese, offer = scene.language == "zh", _offer_for(scene, fact)
    person = scene.shard.table(StoredPerson).get(fact.person_id)
    if person:  # Of other people, only what keeps them safe is worth a question.
        if not (attribute.safety and called(scene, person)):
            return None
        name = "confirm_whose"
    elif fact.source == Source.INFERRED:
        if not offer and not fact.needs_confirmation(attribute):
            return None
        name = f"confirm_{fact.attribute}" if fact.key == "yes" else "confirm_value"
    elif attribute.single or attribute.safety:
        name = "confirm_quote"
    else:
        return None  # A doubtful taste or habit is not worth a question.
    opening = worded(
        scene,
        Purpose.CONFIRM,
        fact.id,
        wordings(scene, "onboarding", name) or wordings(scene, "onboarding", "confirm_label"),
        "A guess that waits for a yes or a no.",
        fact.id,
        label=attribute.zh if is_chinese else attribute.en,
        value=excerpt(fact.value, _QUOTE_CHARACTERS),
        quote=excerpt(quote_of(scene.shard, fact), _QUOTE_CHARACTERS),
        who=called(scene, person) if person else "",
    )
    return replace(opening, hint=offer.zh if is_chinese else offer.en) if offer else opening


def _offer_for(scene: Scene, fact: StoredFact) -> Offer | None:
    seen = [evidence.id for evidence in scene.shard.table(Evidence) if evidence.fact_id == fact.id]
    offers = {rule.id: rule.offer for rule in tool_rules(scene.resources).rules} if seen else {}
    return next(filter(None, map(offers.get, seen)), None)
