"""Runs the inference rules on a tool call."""

from collections.abc import Callable
from datetime import datetime

from zhiji.facts.inference import infer, obstacle
from zhiji.facts.intake import propose
from zhiji.facts.tool_rules import Verdict, tool_rules
from zhiji.privacy.consent import set_controls
from zhiji.privacy.tombstones import is_refused
from zhiji.reader.claims import Claim
from zhiji.recall.indexer import Indexer
from zhiji.storage.account import Account
from zhiji.storage.fact_index import public_fact
from zhiji.storage.records import Statement
from zhiji.storage.shard import Shard
from zhiji.text.attributes import attribute_of
from zhiji.text.inputs import clean_text
from zhiji.text.secrets import mask_secrets
from zhiji.types import Fact, RuleOutcome, Source


def infer_from_tool(
    account: Account,
    indexer: Indexer,
    name: str,
    arguments: object,
    at: datetime,
    on_call: Callable[[Shard, str | None], None],
) -> list[Fact]:
    """`on_call` is told the kind of the tool, in the same transaction."""
    fired = [verdict for verdict in tool_rules(account.resources).evaluate(name, arguments) if verdict.fired]
    passages = indexer.read([mask_secrets(account.resources, clean_text(v.quote)) for v in fired])
    facts = []
    with account.write() as shard:
        if account.is_learning(shard):
            set_controls(shard, tool_used_at=at)
            on_call(shard, tool_rules(account.resources).kind_of(name))
        for verdict, passage in zip(fired, passages, strict=True):
            if not _obstacle(account, shard, verdict, at):
                rule = verdict.rule
                claim = Claim(rule.attribute, rule.value, passage.text, rule.confidence)
                guess = propose(account.resources, claim, passage, Statement(passage.text, at), Source.INFERRED)
                if fact := infer(shard, verdict, guess, attribute_of(account.resources, rule.attribute)):
                    facts.append(public_fact(account.resources, shard, fact))
    return facts


def explain_tool(account: Account, name: str, arguments: object, at: datetime) -> list[RuleOutcome]:
    outcomes = []
    with account.read() as shard:
        for verdict in tool_rules(account.resources).evaluate(name, arguments):
            blocked = _obstacle(account, shard, verdict, at) if verdict.fired else None
            rule = verdict.rule
            outcomes.append(
                RuleOutcome(rule.id, rule.attribute, verdict.fired and not blocked, blocked or verdict.reason)
            )
    return outcomes


def _obstacle(account: Account, shard: Shard, verdict: Verdict, at: datetime) -> str | None:
    if not account.is_learning(shard):
        return "Learning is off for this person."
    if is_refused(shard, verdict.rule.attribute, verdict.quote):
        return "The person removed a guess made from these same words."
    return obstacle(shard, verdict, attribute_of(account.resources, verdict.rule.attribute), at)
