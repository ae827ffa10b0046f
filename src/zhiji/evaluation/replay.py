"""Has every variant answer the same recorded messages."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace

from zhiji.client import Zhiji
from zhiji.errors import ChatModelError, InvalidInputError
from zhiji.evaluation.judge import Judge, Moment
from zhiji.evaluation.results import WITHOUT_ZHIJI, Answer, Replay, Trial
from zhiji.evaluation.variants import Briefed, checked_variants, open_variant, scratch
from zhiji.integrations.importing import import_history
from zhiji.recall.indexer import Progress
from zhiji.types import Message, Role

DEFAULT_LAST = 20
_PERSON = "replayed"

History = Sequence[Message]


def conversations_in(z: Zhiji, path: str | os.PathLike[str]) -> list[Message]:
    """One person's history, from anything that `import_history` reads. Nothing reaches the store of `z`."""
    with scratch(z) as own:
        import_history(own.user(_PERSON), path)
        return own.user(_PERSON).ratings.transcript()


def replay(
    z: Zhiji,
    histories: Sequence[History],
    *,
    variants: Sequence[str] = (),
    last: int = DEFAULT_LAST,
    judge: str | None = None,
    system: str | None = None,
    progress: Progress | None = None,
) -> Replay:
    """Each history is one person's, oldest first. Their `last` messages are answered; the rest is only learnt.

    A variant is a template version, or "none". `judge` names another model on the same endpoint.
    """
    model, names = z.require_model(), checked_variants(z, variants)
    if last < 1:
        raise InvalidInputError(f"The number of messages to answer must be 1 or more, not {last}.")
    total = sum(len(_own_places(history)[-last:]) for history in histories)
    if not total:
        raise InvalidInputError("There is nothing to replay: the history holds no message from the person.")
    judging = Judge(replace(model, name=judge or model.name), z.templates)
    trials: list[Trial] = []
    stopped = None
    try:
        for history in filter(_own_places, histories):
            for trial in _trials(z, history, names, last, judging, system):
                trials.append(trial)
                if progress:
                    progress(len(trials), total)
    except ChatModelError as error:
        if not trials:
            raise
        stopped = f"Stopped after {len(trials)} of {total} messages. {error}"
    return Replay(model.name, judging.model.name, tuple(trials), stopped)


def _own_places(history: History) -> list[int]:
    return [place for place, message in enumerate(history) if message.role == Role.USER]


def _trials(
    z: Zhiji, history: History, names: list[str], last: int, judge: Judge, system: str | None
) -> Iterator[Trial]:
    with ExitStack() as stack:
        variants = {name: stack.enter_context(open_variant(z, name, _PERSON, system)) for name in names}
        # Only a variant with Zhiji obeys spoken controls, so only it knows what may still be used.
        knowing = next(variant.user for name, variant in variants.items() if name != WITHOUT_ZHIJI)
        done = 0
        for place in _own_places(history)[-last:]:
            message, recorded = history[place], _recorded_reply(history, place)
            for variant in variants.values():
                if variant.user.standing().learning:
                    variant.user.observe(history[done:place])
            done = place + (2 if recorded else 1)
            facts = [fact for fact in knowing.facts(at=message.at) if not fact.needs_confirmation and not fact.private]
            earlier = [said for said in history[:place] if said.session == message.session]
            yield _trial(Moment(message, earlier, facts), recorded, variants, judge)


def _recorded_reply(history: History, place: int) -> Message | None:
    following = history[place + 1 : place + 2]
    return next((m for m in following if m.role == Role.ASSISTANT and m.session == history[place].session), None)


def _trial(moment: Moment, recorded: Message | None, variants: dict[str, Briefed], judge: Judge) -> Trial:
    replies = {name: variant.answer(moment.message, recorded) for name, variant in variants.items()}
    known = moment.known(list(replies.values()))
    answers = tuple(Answer(name, reply, judge.measure(moment, known, reply)) for name, reply in replies.items())
    return Trial(moment.message.text, moment.recent, known, answers)
