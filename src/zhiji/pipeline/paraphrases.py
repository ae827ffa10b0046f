"""Memories that another product's model wrote. They are not the person's words, so they are stored as inferences."""

import re
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache

from zhiji.memory.facts import FactIndex, Statement
from zhiji.memory.merging import end_fact, merge
from zhiji.memory.people import resolve
from zhiji.memory.profile import attribute_of
from zhiji.memory.tombstones import mark_imported, was_imported
from zhiji.pipeline.core import Core
from zhiji.pipeline.learning import context_of, propose
from zhiji.records import GUESS_CONFIDENCE, USABLE_CONFIDENCE, Source
from zhiji.resources import Resources
from zhiji.storage.shard import Shard
from zhiji.understand.claims import Claim, relationships
from zhiji.understand.lasting import LastingReader
from zhiji.understand.passage import Passage
from zhiji.understand.text import Span

_SENSITIVE_TOPICS = ("health", "money")


@dataclass(frozen=True)
class _Rewrites:
    first_person: list[tuple[str, str]]


@cache
def _rewrites(resources: Resources) -> list[tuple[re.Pattern[str], str]]:
    files = resources.load_all("paraphrases", _Rewrites).values()
    return [(re.compile(pattern, re.I), replacement) for file in files for pattern, replacement in file.first_person]


def add_paraphrase(core: Core, user_id: str, text: str, at: datetime) -> bool:
    """False when it has been added before, whatever became of it."""
    spoken = text
    for pattern, replacement in _rewrites(core.resources):
        spoken = pattern.sub(replacement, spoken)
    passage, quoted = core.indexer.read([spoken, text])
    with core.learning(user_id) as shard:
        if was_imported(shard, text):
            return False
        mark_imported(shard, text)
        context = context_of(core, shard, at)
        claims = [claim for claim in core.reader.claims(passage, context) if claim.holds]
        for claim in claims or [_note(core, passage, text)]:
            # Each of several is quoted alone, so that one can be hidden without the others.
            quote = next(part for part in (claim.quote, claim.value, text) if part in text) if claims[1:] else text
            waits = claim.topic in _SENSITIVE_TOPICS or claim.confidence < USABLE_CONFIDENCE
            store_inferred(
                core,
                shard,
                replace(claim, quote=quote, confidence=GUESS_CONFIDENCE if waits else USABLE_CONFIDENCE),
                quoted,
                at,
            )
    return True


def _note(core: Core, passage: Passage, text: str) -> Claim:
    topic = LastingReader(core.resources).topic(passage, Span(0, len(passage.text)))
    return Claim("note", text, text, USABLE_CONFIDENCE, topic)


def store_inferred(core: Core, shard: Shard, claim: Claim, quoted: Passage, at: datetime) -> None:
    person_id = resolve(shard, claim.about, relationships(core.resources), at).id if claim.about else None
    fact = propose(core, claim, quoted, Statement(claim.quote, at), Source.INFERRED, person_id=person_id)
    attribute = attribute_of(core.resources, claim.attribute)
    rivals = shard.view(FactIndex).every(person_id, claim.attribute)
    # Merging lets any inference replace another, and lets one repeat what has since ended.
    denials = [rival for rival in rivals if rival.is_denial and rival.key in ("", fact.key)]
    later = [rival for rival in (rivals if attribute.single else denials) if rival.said.at > at]
    if later:
        end_fact(shard, fact, later[0].said.at, later[0].id)
    elif not any(rival.key == fact.key and rival.ended_at is None for rival in rivals):
        merge(shard, fact, attribute)
