"""Asks, once, whether two people are one."""

from itertools import combinations

from zhiji.facts.owners import could_be_one, resemble
from zhiji.messages.raised import Opening, raised
from zhiji.messages.scene import Scene
from zhiji.messages.wording import called, worded, wordings
from zhiji.privacy.covers import shown_label
from zhiji.storage.fact_index import FactIndex
from zhiji.storage.records import Purpose, StoredMessage, StoredPerson
from zhiji.text.attributes import CLOSE_FAMILY, RELATIONSHIP, relationships
from zhiji.text.spelling import fold

_COMPARED_PEOPLE = 30
_LEAST_SHARED_CONVERSATIONS = 2


def identity_questions(scene: Scene) -> list[Opening]:
    """The key holds the two ids: the one to keep, and then the one to merge into it."""
    latest = sorted(scene.shard.table(StoredPerson), key=lambda person: person.since)[-_COMPARED_PEOPLE:]
    pairs = (sorted(pair, key=lambda person: not person.relationship) for pair in combinations(latest, 2))
    return [
        worded(scene, Purpose.SAME, key, wordings(scene, "onboarding", name), "They may be one person.", **words)
        for kept, other in pairs
        if (asked := _question(scene, kept, other))
        for key, name, words in [(f"{kept.id} {other.id}", *asked)]
        if all(words.values()) and not raised(scene.shard, Purpose.SAME, key).times
    ]


def _question(scene: Scene, kept: StoredPerson, other: StoredPerson) -> tuple[str, dict[str, str]] | None:
    is_settled = kept.id in other.apart_from or other.id in kept.apart_from or not (kept.met_in or other.met_in)
    if is_settled or not other.name or not could_be_one(kept, other, relationships(scene.resources)):
        return None
    if kept.name and fold(kept.name) == fold(other.name):
        first, second = (shown_label(scene.resources, scene.shard, one, scene.language) for one in (kept, other))
        return "same_namesake", {"name": called(scene, other), "first": first, "second": second}
    if resemble(fold(kept.name), fold(other.name)) if kept.name else _are_spoken_of_together(scene, kept, other):
        return "same_person", {"name": called(scene, other), "who": called(scene, kept)}
    return None


def _are_spoken_of_together(scene: Scene, relative: StoredPerson, named: StoredPerson) -> bool:
    """A close relative with no name, and a name with no relationship, in the same conversations."""
    if named.relationship or relative.importance < CLOSE_FAMILY:
        return False
    index, met = scene.shard.view(FactIndex), scene.shard.table(StoredMessage).get(named.met_in)
    theirs = {said.session for fact in index.about(named.id) for said in fact.statements} | {met and met.session}
    related = {said.session for fact in index.standing(relative.id, RELATIONSHIP) for said in fact.statements}
    return len((theirs & related) - {None}) >= _LEAST_SHARED_CONVERSATIONS
