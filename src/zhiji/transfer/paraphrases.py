"""Memories that another product's model wrote. They are not the person's words, so they are stored as inferences."""

import re
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache

from zhiji.facts.beliefs import merge
from zhiji.facts.intake import context_of, propose
from zhiji.facts.owners import resolve
from zhiji.privacy.tombstones import mark_imported, was_imported
from zhiji.reader.claims import Claim
from zhiji.reader.passage import Passage
from zhiji.reader.reading import Reader
from zhiji.recall.indexer import Indexer
from zhiji.resources import Resources
from zhiji.storage.account import Account
from zhiji.storage.fact_history import end_fact
from zhiji.storage.fact_index import FactIndex
from zhiji.storage.records import Statement
from zhiji.storage.shard import Shard
from zhiji.text.attributes import attribute_of, relationships
from zhiji.text.spelling import Span
from zhiji.types import GUESS_CONFIDENCE, USABLE_CONFIDENCE, Source

_SENSITIVE_TOPICS = ("health", "money")


@dataclass(frozen=True)
class _Rewrites:
    first_person: list[tuple[str, str]]


@cache
def _rewrites(resources: Resources) -> list[tuple[re.Pattern[str], str]]:
    files = resources.load_all("paraphrases", _Rewrites).values()
    return [(re.compile(pattern, re.I), replacement) for file in files for pattern, replacement in file.first_person]


def add_paraphrase(account: Account, indexer: Indexer, reader: Reader, text: str, at: datetime) -> bool:
    """False when it has been added before, whatever became of it."""
    spoken = text
    for pattern, replacement in _rewrites(account.resources):
        spoken = pattern.sub(replacement, spoken)
    passage, quoted = indexer.read([spoken, text])
    with account.learning() as shard:
        if was_imported(shard, text):
            return False
        mark_imported(shard, text)
        context = context_of(account, shard, at)
        claims = [claim for claim in reader.read(passage, context).claims if claim.holds]
        for claim in claims or [_note(reader, passage, text)]:
            # Each of several is quoted alone, so that one can be hidden without the others.
            quote = next(part for part in (claim.quote, claim.value, text) if part in text) if claims[1:] else text
            waits = claim.topic in _SENSITIVE_TOPICS or not claim.is_believed
            store_inferred(
                account.resources,
                shard,
                replace(
                    claim,
                    quote=quote,
                    confidence=GUESS_CONFIDENCE if waits else USABLE_CONFIDENCE,
                    believed_from=USABLE_CONFIDENCE,
                ),
                quoted,
                at,
            )
    return True


def _note(reader: Reader, passage: Passage, text: str) -> Claim:
    topic = reader.topics.topic_of("note", passage, Span(0, len(passage.text)))
    return Claim("note", text, text, USABLE_CONFIDENCE, topic)


def store_inferred(resources: Resources, shard: Shard, claim: Claim, quoted: Passage, at: datetime) -> None:
    person_id = resolve(shard, claim.about, relationships(resources), at).id if claim.about else None
    fact = propose(resources, claim, quoted, Statement(claim.quote, at), Source.INFERRED, person_id=person_id)
    attribute = attribute_of(resources, claim.attribute)
    rivals = shard.view(FactIndex).every(person_id, claim.attribute)
    # Merging lets any inference replace another, and lets one repeat what has since ended.
    denials = [rival for rival in rivals if rival.is_denial and rival.key in ("", fact.key)]
    later = [rival for rival in (rivals if attribute.single else denials) if rival.said.at > at]
    if later:
        end_fact(shard, fact, later[0].said.at, later[0].id)
    elif not any(rival.key == fact.key and rival.ended_at is None for rival in rivals):
        merge(shard, fact, attribute)
