"""Carries out spoken controls, asking first where a mistake would lose data."""

from collections.abc import Iterable
from datetime import datetime
from itertools import islice

from zhiji.companion.situation import Outcome
from zhiji.memory.controls import Asked, Controls, Question, erase_everything, resume_learning, set_controls
from zhiji.memory.episodes import CONVERSATION_GAP, Episode, Timeline
from zhiji.memory.facts import StoredFact, zone_name
from zhiji.memory.forgetting import Doomed, erase_records, said_in, with_dependants
from zhiji.memory.turns import latest_turn
from zhiji.pipeline.core import Core
from zhiji.pipeline.forgetting import examples, find_matches
from zhiji.records import Role
from zhiji.storage.shard import Record, Shard
from zhiji.understand.commands import Action, Command, read_answer
from zhiji.understand.reading import Reading

# More than this is a large match, which is confirmed first.
_FEW_FACTS = 8
_FEW_MESSAGES = 25


def obey(core: Core, shard: Shard, reading: Reading, at: datetime, session: str) -> Outcome | None:
    """What was done about a command, or about the answer to the question that the last turn asked."""
    question = shard.state(Controls).question
    if question:
        set_controls(shard, question=None)
        if question.session == session and at - question.at < CONVERSATION_GAP:
            answer = read_answer(core.resources, reading.passage.folded)
            if answer is not None:
                return _answered(shard, question, answer)
    command = reading.command
    if command is None:
        return None
    match command.action:
        case Action.PAUSE:
            set_controls(shard, paused=True)
        case Action.RESUME:
            resume_learning(shard)
        case Action.STOP_CHECKINS | Action.START_CHECKINS:
            set_controls(shard, checkins=command.action == Action.START_CHECKINS)
            return Outcome(command.action, {"has_zone": zone_name(shard, core.settings) is not None})
        case Action.ERASE if not reading.mood.crisis:
            set_controls(shard, question=Question(Asked.ERASE, at, session))
            return Outcome("ask_erase", unstored=True)
        case Action.FORGET:
            return _forget(core, shard, command, at, session)
        case Action.FORGET_LAST:
            return _forget_last(shard, command, at, session)
        case Action.OFF_RECORD:
            return Outcome(command.action, unstored=True)
        case Action.ERASE:
            return None
    return Outcome(command.action)


def _answered(shard: Shard, question: Question, agreed: bool) -> Outcome:
    if question.about == Asked.CONSENT:
        set_controls(shard, consent=agreed)
        return Outcome("consented" if agreed else "declined")
    if not agreed:
        return Outcome("kept", unstored=True)
    if question.about == Asked.ERASE:
        erase_everything(shard)
        return Outcome("erased", unstored=True)
    found = (shard.table(Record.KINDS[kind]).get(record_id) for kind, record_id in question.records)
    return Outcome("forgot", _erased(shard, filter(None, found)), unstored=True)


def _forget(core: Core, shard: Shard, command: Command, at: datetime, session: str) -> Outcome | None:
    if not command.subject or not any(map(str.isalnum, command.subject)):
        return None
    matches = find_matches(core, shard, command.subject, at)
    if not command.sure and not matches.certain:
        return None
    counts = _counts(matches.certain.values())
    is_plain = command.sure and counts["facts"] <= _FEW_FACTS and counts["messages"] <= _FEW_MESSAGES
    certain, doubtful = (matches.certain, matches.similar) if is_plain else ({}, matches.certain)
    return _erase_and_ask(shard, certain, doubtful, at, session)


def _erase_and_ask(shard: Shard, certain: Doomed, doubtful: Doomed, at: datetime, session: str) -> Outcome:
    done = _erased(shard, certain.values())
    if not doubtful:
        return Outcome("forgot", done, unstored=True)
    set_controls(shard, question=Question(Asked.FORGET, at, session, tuple(doubtful)))
    details = {"done": done, "found": _counts(doubtful.values()), "examples": examples(doubtful)[:3]}
    return Outcome("ask_forget", details, unstored=True)


def _forget_last(shard: Shard, command: Command, at: datetime, session: str) -> Outcome:
    turn = latest_turn(shard, session)
    own = (episode for episode in shard.view(Timeline).before(at, session) if episode.role == Role.USER)
    # If the last thing said was never stored, an earlier message must not go in its place.
    last = {turn.message_id or ""} if turn else {episode.id for episode in islice(own, 1)}
    doomed = with_dependants(shard, said_in(shard, last))
    certain, doubtful = (doomed, {}) if command.sure else ({}, doomed)
    return _erase_and_ask(shard, certain, doubtful, at, session)


def _counts(records: Iterable[Record]) -> dict[str, int]:
    kinds = [record.KIND for record in records]
    return {"facts": kinds.count(StoredFact.KIND), "messages": kinds.count(Episode.KIND), "all": len(kinds)}


def _erased(shard: Shard, records: Iterable[Record]) -> dict[str, int]:
    doomed = list(records)
    if doomed:
        erase_records(shard, doomed)
    return _counts(doomed)
