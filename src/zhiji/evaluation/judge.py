"""Measures a reply: a model judges it, and the facts that it names are counted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from zhiji.evaluation.results import Figure, Replay, figure
from zhiji.models.chat import ChatModel
from zhiji.storage.records import SCORES
from zhiji.text.spelling import excerpt, fold, language_of, mentions
from zhiji.text.templates import Templates, as_line
from zhiji.types import Fact, Message, Role

JUDGED = ("mood_fit", "fact_use", "relevance")
NAMES_A_FACT = "names_a_fact"

_SHOWN_MESSAGES = 6
_SHOWN_FACTS = 30
_LINE_CHARACTERS = 600
_REPLY_CHARACTERS = 4000


@dataclass(frozen=True)
class Moment:
    """A message, the recorded conversation before it, and what was known about the person by then."""

    message: Message
    earlier: Sequence[Message]
    facts: Sequence[Fact]

    @property
    def recent(self) -> tuple[tuple[str, str], ...]:
        return tuple((str(m.role), excerpt(m.text, _LINE_CHARACTERS)) for m in self.earlier[-_SHOWN_MESSAGES:])

    def known(self, replies: Sequence[str]) -> tuple[str, ...]:
        """The person's own words. Facts that a reply names come first, so that none is taken for an invention."""
        said = fold("\n".join(replies))
        facts = sorted(self.facts, key=lambda fact: (_is_named(fact, said), fact.said_at), reverse=True)
        return tuple(dict.fromkeys(excerpt(fact.quote, _LINE_CHARACTERS) for fact in facts))[:_SHOWN_FACTS]


@dataclass(frozen=True)
class Judge:
    model: ChatModel
    templates: Templates

    def measure(self, moment: Moment, known: Sequence[str], reply: str) -> dict[str, float | None]:
        """The model sees one reply at a time, and neither its brief nor its variant."""
        prompt = self.templates.macros("judge", language_of(moment.message.text) or "en").prompt(
            known=[as_line(quote) for quote in known],
            earlier=[(role == Role.USER, as_line(text)) for role, text in moment.recent],
            message=as_line(excerpt(moment.message.text, _REPLY_CHARACTERS)),
            reply=as_line(excerpt(reply, _REPLY_CHARACTERS)),
        )
        verdict = self.model.ask_json(str(prompt), dict[str, Any]) or {}
        return {name: _score(verdict.get(name)) for name in JUDGED} | {NAMES_A_FACT: _names_a_fact(moment, reply)}


def summarise(replay: Replay) -> dict[str, dict[str, Figure]]:
    """By variant and measure. A trial counts only where every variant has the measure, so like meets like."""
    variants = [answer.variant for answer in replay.trials[0].answers] if replay.trials else []
    summary: dict[str, dict[str, Figure]] = {variant: {} for variant in variants}
    for name in (*JUDGED, NAMES_A_FACT):
        rows = [[answer.measures[name] for answer in trial.answers] for trial in replay.trials]
        for column, variant in enumerate(variants):
            summary[variant][name] = figure(row[column] for row in rows if None not in row)
    return summary


def _score(value: object) -> float | None:
    try:
        score = float(str(value))
    except ValueError:
        return None
    return score if SCORES[0] <= score <= SCORES[-1] else None


def _is_named(fact: Fact, folded: str) -> bool:
    """A value that is not the person's own words is a code, such as "yes", which any reply might hold."""
    value = fold(fact.value)
    return not value.isdigit() and mentions(fold(fact.quote), value) and mentions(folded, value)


def _names_a_fact(moment: Moment, reply: str) -> float | None:
    """Only a fact that this conversation has not mentioned shows memory at work."""
    at_hand, said = fold("\n".join(message.text for message in (*moment.earlier, moment.message))), fold(reply)
    remembered = [fact for fact in moment.facts if _is_named(fact, fold(fact.quote)) and not _is_named(fact, at_hand)]
    return float(any(_is_named(fact, said) for fact in remembered)) if remembered else None
