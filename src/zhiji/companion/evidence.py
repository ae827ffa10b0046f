"""Picks the facts and past messages that bear on a turn."""

from collections.abc import Iterable, Iterator

from zhiji.companion.situation import Cue, Situation
from zhiji.memory.covering import shown_label
from zhiji.memory.episodes import WITHHELD, Episode
from zhiji.memory.facts import FactIndex, StoredFact
from zhiji.memory.people import CLOSE_FAMILY, Contact
from zhiji.memory.profile import attribute_of, shown_fact
from zhiji.memory.recall.relevance import related
from zhiji.memory.recall.searching import search
from zhiji.memory.recall.wording import terms_of
from zhiji.records import Kind, Source, Valence
from zhiji.understand.claims import attributes, relationships
from zhiji.understand.commands import Action
from zhiji.understand.patterns import phrasebooks
from zhiji.understand.text import Span, excerpt, fold, mentions, sentences

_MOST_FACTS = 8
_MOST_FACTS_OF_A_PERSON = 5
_MOST_FACTS_ON_REQUEST = 40
_MOST_EPISODES = 4
_QUOTE_CHARACTERS = 160
_EPISODE_CHARACTERS = 280
_SCANNED_CHARACTERS = 4000
_SEARCHED_CHARACTERS = 20_000


def safety_cues(situation: Situation) -> list[Cue]:
    """The user's constraints, and the allergies of close family, whatever the subject and in either language."""
    index = situation.shard.view(FactIndex)
    names = [name for name, attribute in attributes(situation.resources).items() if attribute.safety]
    family = [contact.id for contact in situation.shard.table(Contact) if contact.importance >= CLOSE_FAMILY]
    facts = [fact for name in names for fact in _usable(situation, index.standing(None, name))]
    facts += [fact for member in family for fact in _usable(situation, index.standing(member, "allergy"))]
    return [
        _fact_cue(situation, fact, "A safety constraint.", section="safety", required=fact.attribute == "allergy")
        for fact in facts
    ]


def fact_cues(situation: Situation, given: set[str | None]) -> list[Cue]:
    cues = []
    for why, facts in _candidates(situation):
        for fact in _usable(situation, facts):
            if fact.id not in given:
                given = given | {fact.id}
                cues.append(_fact_cue(situation, fact, why))
    return cues


def episode_cues(situation: Situation, given: set[str | None]) -> list[Cue]:
    if len(situation.shard.table(Episode)) <= (situation.episode is not None):
        return []  # Their first message needs no index.
    facts = [fact for fact_id in given if (fact := situation.shard.table(StoredFact).get(fact_id))]
    hits = search(
        situation.resources,
        situation.shard,
        situation.searchable,
        at=situation.at,
        zone=situation.zone,
        limit=2 * _MOST_EPISODES,
        exclude=[situation.episode.id] if situation.episode else [],
        mood=situation.reading.mood,
    )
    cues = []
    for hit in hits:
        episode = hit.episode
        quoted = sum(len(fact.said.quote) for fact in facts if fact.said.quote in episode.text)
        adds_nothing = quoted > len(episode.text) / 2 or episode.text == situation.reading.passage.text
        if hit.relevant and not episode.outdated and not adds_nothing:
            data = {
                "day": episode.at.astimezone(situation.zone).date(),
                "role": episode.role,
                "name": episode.name,
                "text": _telling_part(situation, episode.visible),
            }
            cues.append(Cue("episode", f"Recalled for this message (score {hit.score:.2f}).", data, episode.id))
    return cues[:_MOST_EPISODES]


def _telling_part(situation: Situation, text: str) -> str:
    """A long message is quoted from the sentence that shares most words with the present one."""
    if len(text) <= _EPISODE_CHARACTERS:
        return excerpt(text, _EPISODE_CHARACTERS)
    resources, folded = situation.resources, fold(text[:_SEARCHED_CHARACTERS])
    wanted = {term[0] for term in terms_of(resources, situation.reading.passage.folded[:_SCANNED_CHARACTERS])}

    def shared(span: Span) -> int:
        return len(wanted.intersection(term[0] for term in terms_of(resources, folded[span.start : span.end])))

    start = max(sentences(folded), key=shared, default=Span(0, 0)).start
    return ("…" if start else "") + excerpt(text[start:], _EPISODE_CHARACTERS)


def _usable(situation: Situation, facts: Iterable[StoredFact]) -> list[StoredFact]:
    """Newest first."""
    return sorted(filter(situation.may_use, facts), key=lambda fact: fact.said.at, reverse=True)


def _candidates(situation: Situation) -> Iterator[tuple[str, list[StoredFact]]]:
    shard, reading = situation.shard, situation.reading
    index, opening = shard.view(FactIndex), reading.passage.folded[:_SCANNED_CHARACTERS]
    yield "What to call them.", index.standing(None, "nickname") + index.standing(None, "name")
    if situation.did(Action.SHOW):
        for kind in Kind:
            facts = [f for f in shard.table(StoredFact) if attribute_of(situation.resources, f.attribute).kind == kind]
            yield "They asked what is known.", _usable(situation, facts)[:_MOST_FACTS_ON_REQUEST]
    if reading.mood.valence == Valence.NEGATIVE:
        yield "They seem upset.", index.standing(None, "comfort_style") + index.standing(None, "learning_style")
    for name, facts in _called_for(situation, index, opening):
        yield f"This kind of message calls for {name}.", facts
    just_said = {fact.id for fact in situation.learnt if len(fact.statements) == 1}
    has_older = len(shard.table(StoredFact)) > len(just_said)
    alike = related(situation.resources, index.meanings, reading.passage, limit=_MOST_FACTS) if has_older else []
    for fact_id, score in alike:
        if fact_id not in just_said:
            yield f"Related to this message (score {score:.2f}).", [shard.table(StoredFact)[fact_id]]
    for contact in shard.table(Contact):
        if _is_mentioned(situation, contact, opening):
            facts = _usable(situation, (fact for fact in index.about(contact.id) if fact.id not in just_said))
            # Each line says how they are related, so that fact is needed only when there is no other.
            telling = [fact for fact in facts if fact.attribute != "relationship"] or facts
            yield "This person is mentioned.", telling[:_MOST_FACTS_OF_A_PERSON]


def _called_for(situation: Situation, index: FactIndex, folded: str) -> Iterator[tuple[str, list[StoredFact]]]:
    """Some facts matter to messages that share no meaning with them, as home does to a question about the weather."""
    for book in phrasebooks(situation.resources, "signs"):
        for name in book.names():
            if (facts := index.standing(None, name)) and book[name].search(folded):
                yield name, facts


def _is_mentioned(situation: Situation, contact: Contact, folded: str) -> bool:
    """Any of a hundred colleagues is "my colleague", so only family is found by relationship."""
    if contact.name and mentions(folded, fold(contact.name)):
        return True
    kind = relationships(situation.resources).get(contact.relationship or "")
    if kind is None or not (kind.single or kind.importance >= CLOSE_FAMILY):
        return False
    return any(mentions(folded, word) for word in kind.en + kind.zh)


def _fact_cue(situation: Situation, fact: StoredFact, why: str, section: str = "fact", required: bool = False) -> Cue:
    attribute = attribute_of(situation.resources, fact.attribute)
    contact = situation.shard.table(Contact).get(fact.person_id)
    relationship = shown_label(situation.resources, situation.shard, contact, situation.language) if contact else ""
    shown = shown_fact(situation.resources, situation.shard, fact)
    value, quote = excerpt(shown.value, _QUOTE_CHARACTERS), excerpt(shown.quote, _QUOTE_CHARACTERS)
    data = {
        "who": " ".join(filter(None, [relationship, contact.name])) or WITHHELD if contact else "",
        "label": attribute.zh if situation.language == "zh" else attribute.en,
        "value": value,
        "quote": quote if fact.source == Source.STATED else "",
        "inferred": fact.source == Source.INFERRED,
        "day": fact.said.at.astimezone(situation.zone).date(),
        "on": fact.on,
    }
    return Cue(section, why, {"fact": data}, fact.id, required)
