"""Runs the inference rules on a tool call."""

from datetime import datetime

from zhiji.companion.onboarding import note_tool
from zhiji.memory.controls import set_controls
from zhiji.memory.facts import Statement
from zhiji.memory.inference import infer, obstacle
from zhiji.memory.profile import attribute_of, public_fact
from zhiji.memory.tombstones import is_refused
from zhiji.pipeline.core import Core
from zhiji.pipeline.inputs import clean_text
from zhiji.pipeline.learning import propose
from zhiji.records import Fact, RuleOutcome, Source
from zhiji.storage.shard import Shard
from zhiji.understand.claims import Claim
from zhiji.understand.secrets import mask_secrets
from zhiji.understand.tool_rules import Verdict, tool_rules


def infer_from_tool(core: Core, user_id: str, name: str, arguments: object, at: datetime) -> list[Fact]:
    fired = [verdict for verdict in tool_rules(core.resources).evaluate(name, arguments) if verdict.fired]
    passages = core.indexer.read([mask_secrets(core.resources, clean_text(v.quote)) for v in fired])
    facts = []
    with core.store.write(user_id) as shard:
        if core.is_learning(shard):
            set_controls(shard, tool_used_at=at)
            note_tool(core.resources, shard, tool_rules(core.resources).kind_of(name), at)
        for verdict, passage in zip(fired, passages, strict=True):
            if not _obstacle(core, shard, verdict, at):
                rule = verdict.rule
                claim = Claim(rule.attribute, rule.value, passage.text, rule.confidence)
                guess = propose(core, claim, passage, Statement(passage.text, at), Source.INFERRED)
                if fact := infer(shard, verdict, guess, attribute_of(core.resources, rule.attribute)):
                    facts.append(public_fact(core.resources, shard, fact))
    return facts


def explain_tool(core: Core, user_id: str, name: str, arguments: object, at: datetime) -> list[RuleOutcome]:
    outcomes = []
    with core.store.read(user_id) as shard:
        for verdict in tool_rules(core.resources).evaluate(name, arguments):
            blocked = _obstacle(core, shard, verdict, at) if verdict.fired else None
            rule = verdict.rule
            outcomes.append(
                RuleOutcome(rule.id, rule.attribute, verdict.fired and not blocked, blocked or verdict.reason)
            )
    return outcomes


def _obstacle(core: Core, shard: Shard, verdict: Verdict, at: datetime) -> str | None:
    if not core.is_learning(shard):
        return "Learning is off for this person."
    if is_refused(shard, verdict.rule.attribute, verdict.quote):
        return "The person removed a guess made from these same words."
    return obstacle(shard, verdict, attribute_of(core.resources, verdict.rule.attribute), at)
