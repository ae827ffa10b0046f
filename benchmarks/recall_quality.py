"""Recall@10 through the public API: `python -m benchmarks.recall_quality DATA_FOLDER`.

The folder's `recall/*.jsonl` files hold one history a line:
`{id, turns: [{id, session, at, role, text, name?}], questions: [{text, kind, evidence, at?}]}`.
Another system is scored by giving `score` its own `Learn`.
"""

import argparse
import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from pathlib import Path
from statistics import fmean

import msgspec

LIMIT = 10


class Turn(msgspec.Struct, frozen=True):
    id: str
    session: str
    at: datetime
    role: str
    text: str
    name: str | None = None


class Question(msgspec.Struct, frozen=True):
    text: str
    kind: str
    evidence: frozenset[str]
    at: datetime | None = None


class History(msgspec.Struct, frozen=True):
    id: str | int
    turns: list[Turn]
    questions: list[Question]


Ask = Callable[[Question], Sequence[str]]  # the ids of the turns recalled, best first
Learn = Callable[[History], Ask]  # stores a history for a new user


def load_sets(data: Path, names: Sequence[str] = ()) -> dict[str, list[History]]:
    """Every set, or those named."""
    paths = [data / "recall" / f"{name}.jsonl" for name in names] or sorted(data.glob("recall/*.jsonl"))
    return {path.stem: msgspec.json.Decoder(History).decode_lines(path.read_bytes()) for path in paths}


def recall_of(question: Question, found: Sequence[str]) -> float:
    return len(question.evidence.intersection(found[:LIMIT])) / len(question.evidence)


def score(histories: Iterable[History], learn: Learn) -> list[tuple[Question, float]]:
    scores = []
    for history in histories:
        ask = learn(history)
        scores += [(question, recall_of(question, ask(question))) for question in history.questions]
    return scores


def is_quoted(recalled: str, said: str) -> bool:
    """The right id is no use with the wrong words. Only spacing and masked secrets may differ."""
    pieces = "".join(recalled.split()).split("[secret]")
    return re.fullmatch(".+".join(map(re.escape, pieces)), "".join(said.split())) is not None


def score_zhiji(histories: Iterable[History]) -> list[tuple[Question, float]]:
    # Imported here, so that an environment without Zhiji can use the rest of this module.
    from zhiji import Message, Zhiji

    with tempfile.TemporaryDirectory() as store, Zhiji(store) as zhiji:

        def learn(history: History) -> Ask:
            user = zhiji.user(str(history.id))
            user.observe(Message(**msgspec.structs.asdict(turn)) for turn in history.turns)
            said = {turn.id: turn.text for turn in history.turns}
            return lambda question: [
                memory.message_id
                for memory in user.recall(question.text, limit=LIMIT, at=question.at)
                if is_quoted(memory.text, said.get(memory.message_id, ""))
            ]

        return score(histories, learn)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="*", help="names of files in DATA/recall, without .jsonl; default: all")
    arguments = parser.parse_args()
    try:
        sets = load_sets(arguments.data, arguments.sets)
    except (OSError, msgspec.DecodeError) as error:
        parser.error(str(error))
    if not sets:
        parser.error(f"{arguments.data} has no recall/*.jsonl")
    for name, histories in sets.items():
        scores = score_zhiji(histories)
        print(f"{name}: recall@{LIMIT} {fmean(value for _, value in scores):.3f} over {len(scores)} questions")
        by_kind = defaultdict(list)
        for question, value in scores:
            by_kind[question.kind].append(value)
        for kind, values in sorted(by_kind.items()):
            print(f"  {kind}: {fmean(values):.3f} over {len(values)}", flush=True)


if __name__ == "__main__":
    main()
