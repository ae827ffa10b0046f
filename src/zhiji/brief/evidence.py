"""Picks the facts and past messages that bear on a turn."""

from collections.abc import Iterable, Iterator

from zhiji.brief.cues import Cue, FactLine, Section
from zhiji.brief.turn_scene import TurnScene
from zhiji.privacy.covers import shown_fact, shown_label
from zhiji.reader.commands import Action
from zhiji.recall.fact_meanings import FactMeanings
from zhiji.recall.relevance import related
from zhiji.recall.search import Hit, search
from zhiji.recall.terms import terms_of
from zhiji.storage.fact_index import FactIndex
from zhiji.storage.records import WITHHELD, StoredFact, StoredMessage, StoredPerson
from zhiji.text.attributes import CLOSE_FAMILY, attribute_of, attributes, relationships
from zhiji.text.patterns import phrasebooks
from zhiji.text.spelling import Span, excerpt, fold, mentions, sentences
from zhiji.types import Kind, Source, Valence

_MOST_FACTS = 8
_MOST_FACTS_OF_A_PERSON = 5
_MOST_FACTS_ON_REQUEST = 40
_MOST_MESSAGES = 4
_QUOTE_CHARACTERS = 160
_MESSAGE_CHARACTERS = 280
_SCANNED_CHARACTERS = 4000
_SEARCHED_CHARACTERS = 20_000


def safety_cues(turn: TurnScene) -> list[Cue]:
    """The user's constraints, and the allergies of close family, whatever the subject and in either language."""
    index = turn.shard.view(FactIndex)
    names = [name for name, attribute in attributes(turn.resources).items() if attribute.safety]
    family = [person.id for person in turn.shard.table(StoredPerson) if person.importance >= CLOSE_FAMILY]
    allergies = (fact for owner in (None, *family) for fact in index.standing(owner, "allergy"))
    facts = [fact for fact in allergies if not fact.private]  # A doubtful one too, which is marked as such.
    facts += [fact for name in names if name != "allergy" for fact in _usable(turn, index.standing(None, name))]
    return [_fact_cue(turn, fact, "A safety constraint.", is_safety=True) for fact in facts]


def fact_cues(turn: TurnScene, given: set[str | None]) -> list[Cue]:
    cues = []
    for why, facts in _candidates(turn):
        for fact in _usable(turn, facts):
            if fact.id not in given:
                given = given | {fact.id}
                cues.append(_fact_cue(turn, fact, why))
    return cues


def message_cues(turn: TurnScene, given: set[str | None]) -> list[Cue]:
    if len(turn.shard.table(StoredMessage)) <= (turn.message is not None):
        return []  # Their first message needs no index.
    facts = [fact for fact_id in given if (fact := turn.shard.table(StoredFact).get(fact_id))]
    hits = search(
        turn.resources,
        turn.shard,
        turn.searchable,
        at=turn.at,
        zone=turn.zone,
        limit=2 * _MOST_MESSAGES,
        exclude=[turn.message.id] if turn.message else [],
        mood=turn.reading.mood,
    )
    cues = []
    for hit in hits:
        message = hit.message
        quoted = sum(len(fact.said.quote) for fact in facts if fact.said.quote in message.text)
        adds_nothing = quoted > len(message.text) / 2 or message.text == turn.reading.passage.text
        if hit.relevant and not message.outdated and not adds_nothing:
            cues.append(_message_cue(turn, hit))
    return cues[:_MOST_MESSAGES]


def _message_cue(turn: TurnScene, hit: Hit) -> Cue:
    message, why = hit.message, f"Recalled for this message (score {hit.score:.2f})."
    said = (message.at.astimezone(turn.zone).date(), message.role, message.name, _telling_part(turn, message.visible))
    return Cue(Section.MESSAGE, why, lambda say: say.episode(*said), message.id)


def _telling_part(turn: TurnScene, text: str) -> str:
    """A long message is quoted from the sentence that shares most words with the present one."""
    if len(text) <= _MESSAGE_CHARACTERS:
        return excerpt(text, _MESSAGE_CHARACTERS)
    resources, folded = turn.resources, fold(text[:_SEARCHED_CHARACTERS])
    wanted = {term[0] for term in terms_of(resources, turn.reading.passage.folded[:_SCANNED_CHARACTERS])}

    def shared(span: Span) -> int:
        return len(wanted.intersection(term[0] for term in terms_of(resources, folded[span.start : span.end])))

    start = max(sentences(folded), key=shared, default=Span(0, 0)).start
    return ("…" if start else "") + excerpt(text[start:], _MESSAGE_CHARACTERS)


def _usable(turn: TurnScene, facts: Iterable[StoredFact]) -> list[StoredFact]:
    """Newest first."""
    return sorted(filter(turn.may_use, facts), key=lambda fact: fact.said.at, reverse=True)


def _candidates(turn: TurnScene) -> Iterator[tuple[str, list[StoredFact]]]:
    shard, reading = turn.shard, turn.reading
    index, opening = shard.view(FactIndex), reading.passage.folded[:_SCANNED_CHARACTERS]
    yield "What to call them.", index.standing(None, "nickname") + index.standing(None, "name")
    yield "They asked for this in every reply.", index.standing(None, "wish")
    if turn.did(Action.SHOW):
        for kind in Kind:
            facts = [f for f in shard.table(StoredFact) if attribute_of(turn.resources, f.attribute).kind == kind]
            yield "They asked what is known.", _usable(turn, facts)[:_MOST_FACTS_ON_REQUEST]
    if reading.mood.valence == Valence.NEGATIVE:
        yield "They seem upset.", index.standing(None, "comfort_style") + index.standing(None, "learning_style")
    for name, facts in _called_for(turn, index, opening):
        yield f"This kind of message calls for {name}.", facts
    just_said = {fact.id for fact in turn.learnt if len(fact.statements) == 1}
    has_older = len(shard.table(StoredFact)) > len(just_said)
    alike = related(turn.resources, shard.view(FactMeanings), reading.passage, limit=_MOST_FACTS) if has_older else []
    for fact_id, score in alike:
        if fact_id not in just_said:
            yield f"Related to this message (score {score:.2f}).", [shard.table(StoredFact)[fact_id]]
    for person in shard.table(StoredPerson):
        if _is_mentioned(turn, person, opening):
            facts = _usable(turn, (fact for fact in index.about(person.id) if fact.id not in just_said))
            # Each line says how they are related, so that fact is needed only when there is no other.
            telling = [fact for fact in facts if fact.attribute != "relationship"] or facts
            yield "This person is mentioned.", telling[:_MOST_FACTS_OF_A_PERSON]


def _called_for(turn: TurnScene, index: FactIndex, folded: str) -> Iterator[tuple[str, list[StoredFact]]]:
    """Some facts matter to messages that share no meaning with them, as home does to a question about the weather."""
    for book in phrasebooks(turn.resources, "signs"):
        for name in book.names():
            if (facts := index.standing(None, name)) and book[name].search(folded):
                yield name, facts


def _is_mentioned(turn: TurnScene, person: StoredPerson, folded: str) -> bool:
    """Any of a hundred colleagues is "my colleague", so only family is found by relationship."""
    if person.name and mentions(folded, fold(person.name)):
        return True
    kind = relationships(turn.resources).get(person.relationship or "")
    if kind is None or not (kind.single or kind.importance >= CLOSE_FAMILY):
        return False
    return any(mentions(folded, word) for word in kind.en + kind.zh)


def _fact_cue(turn: TurnScene, fact: StoredFact, why: str, *, is_safety: bool = False) -> Cue:
    attribute = attribute_of(turn.resources, fact.attribute)
    person = turn.shard.table(StoredPerson).get(fact.person_id)
    relationship = shown_label(turn.resources, turn.shard, person, turn.language) if person else ""
    shown = shown_fact(turn.resources, turn.shard, fact)
    value, quote = excerpt(shown.value, _QUOTE_CHARACTERS), excerpt(shown.quote, _QUOTE_CHARACTERS)
    line: FactLine = {
        "who": " ".join(filter(None, [relationship, person.name])) or WITHHELD if person else "",
        "label": attribute.zh if turn.language == "zh" else attribute.en,
        "value": value,
        "quote": quote if fact.source == Source.STATED else "",
        "inferred": fact.source == Source.INFERRED,
        "unconfirmed": fact.needs_confirmation(attribute),
        "day": fact.said.at.astimezone(turn.zone).date(),
        "on": fact.on,
    }
    if is_safety:
        return Cue(Section.SAFETY, why, lambda say: say.safety(line), fact.id, required=fact.attribute == "allergy")
    return Cue(Section.FACT, why, lambda say: say.fact(line), fact.id)
