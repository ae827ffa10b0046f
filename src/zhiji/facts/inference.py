"""Adds up what tool calls suggest."""

from datetime import datetime

from msgspec.structs import replace

from zhiji.facts.beliefs import merge
from zhiji.facts.tool_rules import Verdict
from zhiji.privacy.hiding import reject_fact
from zhiji.resources import Resources
from zhiji.storage.fact_index import FactIndex
from zhiji.storage.records import Evidence, Statement, StoredFact
from zhiji.storage.shard import Shard, new_id
from zhiji.text.attributes import Attribute
from zhiji.text.spelling import comparable
from zhiji.types import GUESS_CONFIDENCE, Source

_UNCORROBORATED_DISCOUNT = 0.1
_WEIGHT_AFTER_CORRECTION = 0.5
_ENOUGH_CALLS = 20


def obstacle(shard: Shard, verdict: Verdict, attribute: Attribute, at: datetime) -> str | None:
    """Why a rule that matches adds nothing for this person."""
    current = _current(shard, verdict.rule.attribute, attribute, at)
    if any(fact.source != Source.INFERRED and not fact.needs_confirmation(attribute) for fact in current):
        return "The person's own word on this stands, and no inference overrides it."
    seen = shard.table(Evidence).get(verdict.rule.id)
    if current and seen and _call(shard, verdict) in seen.calls:
        return "The same evidence has been counted already."
    return None


def infer(shard: Shard, verdict: Verdict, guess: StoredFact, attribute: Attribute) -> StoredFact | None:
    """`guess` is the fact that the rule proposes; its confidence is worked out here."""
    rule, at = verdict.rule, guess.said.at
    if not _current(shard, rule.attribute, attribute, at):  # What was seen before has faded with its fact.
        for stale in shard.view(FactIndex).standing(None, rule.attribute):
            shard.update(stale, ended_at=stale.expires_at(attribute))
        for evidence in _evidence(shard, rule.attribute):
            shard.update(evidence, keywords=(), calls=())
    seen = shard.table(Evidence).get(rule.id) or Evidence(id=rule.id, attribute=rule.attribute, ceiling=0, at=at)
    seen = shard.update(
        seen,
        at=at,
        ceiling=rule.confidence,
        keywords=tuple(dict.fromkeys((*seen.keywords, *verdict.keywords))),
        calls=(*seen.calls, _call(shard, verdict))[-_ENOUGH_CALLS:],
    )
    fact = merge(shard, replace(guess, confidence=_confidence(_evidence(shard, rule.attribute))), attribute)
    shard.update(seen, fact_id=fact and fact.id)
    return fact


def weaken(shard: Shard, attribute: str) -> None:
    """The rules behind a guess that the person has corrected count for less from now on."""
    for evidence in _evidence(shard, attribute):
        if evidence.calls:
            shard.update(evidence, corrections=evidence.corrections + 1, keywords=(), calls=())


def confirm(shard: Shard, fact: StoredFact, attribute: Attribute) -> None:
    """The person vouches for a fact, so it holds even if it had ended, and replaces what contradicts it."""
    fact = shard.update(fact, source=Source.CONFIRMED, confidence=1.0, ended_at=None, replaced_by=None)
    merge(shard, fact, attribute, change=True)


def reject(resources: Resources, shard: Shard, fact: StoredFact, attribute: Attribute, at: datetime) -> None:
    """Removes a fact that was never true. A guessed "yes" leaves a firm "no", which no later inference overrides."""
    is_guessed_yes = fact.source == Source.INFERRED and fact.key == "yes"
    if is_guessed_yes:
        weaken(shard, fact.attribute)
    reject_fact(resources, shard, fact)
    if is_guessed_yes:
        denial = StoredFact(
            id=new_id(),
            attribute=fact.attribute,
            value="no",
            key="no",
            statements=(Statement("no", at),),
            source=Source.CONFIRMED,
            confidence=1.0,
        )
        merge(shard, denial, attribute, change=True)


def _call(shard: Shard, verdict: Verdict) -> str:
    return shard.fingerprint(comparable(verdict.quote))


def _current(shard: Shard, name: str, attribute: Attribute, at: datetime) -> list[StoredFact]:
    return [fact for fact in shard.view(FactIndex).standing(None, name) if fact.is_current(attribute, at)]


def _evidence(shard: Shard, attribute: str) -> list[Evidence]:
    return [evidence for evidence in shard.table(Evidence) if evidence.attribute == attribute]


def _confidence(seen: list[Evidence]) -> float:
    seen = [evidence for evidence in seen if evidence.calls]
    ceiling = max(evidence.ceiling * _WEIGHT_AFTER_CORRECTION**evidence.corrections for evidence in seen)
    pieces = sum(max(len(evidence.keywords), len(evidence.calls)) for evidence in seen)
    return round(ceiling if pieces > 1 else max(0, min(GUESS_CONFIDENCE, ceiling - _UNCORROBORATED_DISCOUNT)), 3)
