"""What is measured on every system alike."""

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from statistics import fmean

from benchmarks.comparison.encoders import RUNTIMES, Embed, precomputed
from benchmarks.comparison.systems import ENCODER, SYSTEMS, ZHIJI, System, text_of
from benchmarks.comparison.timing import median_milliseconds, milliseconds, require
from benchmarks.recall_quality import History, Question, Turn, load_sets, score, score_zhiji

SPEED_SET = "locomo"
_STORED = 500
_TIMED = 100
_WARM_UP_MESSAGES = 100
_WARM_UP_CALLS = 15


@contextmanager
def _opened(name: str, embed: Embed | None) -> Iterator[System]:
    with tempfile.TemporaryDirectory() as folder, closing(SYSTEMS[name](Path(folder), embed)) as system:
        yield system


def recall(name: str, data: str, cache: str) -> dict[str, float]:
    """Recall@10 by set."""
    sets = load_sets(Path(data))
    scored = {
        title: score_zhiji(histories) if name == ZHIJI else _score_peer(name, histories, Path(cache))
        for title, histories in sets.items()
    }
    return {title: fmean(value for _, value in scores) for title, scores in scored.items()}


def _score_peer(name: str, histories: list[History], cache: Path) -> list:
    texts = [text_of(turn) for history in histories for turn in history.turns]
    embed = precomputed([*texts, *(asked.text for history in histories for asked in history.questions)], cache)
    scores = []
    for history in histories:
        with _opened(name, embed) as system:
            system.load(history.turns)
            scores += score([history], lambda _, ask=system.search: ask)
    return scores


def top_ten(name: str, said: list[list[str]], questions: list[str], cache: str) -> list[list[int]]:
    """For each question, the places in `said` of a peer's best matches. Each entry is a time, a role and a text."""
    turns = [Turn(str(place), "", datetime.fromisoformat(at), *rest) for place, (at, *rest) in enumerate(said)]
    with _opened(name, precomputed([*map(text_of, turns), *questions], Path(cache))) as system:
        system.load(turns)
        return [list(map(int, system.search(Question(text, "", frozenset())))) for text in questions]


def speed(name: str, data: str, runtime: str) -> dict[str, float]:
    """On the conversation nearest 500 messages. Another warms the process up, and supplies the new turns."""
    histories = load_sets(Path(data), [SPEED_SET])[SPEED_SET]
    timed, other, *_ = sorted(histories, key=lambda history: abs(len(history.turns) - _STORED))
    embed = None if name == ZHIJI else RUNTIMES[runtime]()
    new = _following(timed, other.turns[_WARM_UP_MESSAGES:][: _WARM_UP_CALLS + _TIMED])
    with _opened(name, embed) as system:
        system.load(other.turns[:_WARM_UP_MESSAGES])
        for question, turn in zip(other.questions, new[:_WARM_UP_CALLS], strict=False):
            system.search(question)
            system.turn(turn)
    unseen = list({question.text: question for question in timed.questions}.values())[:_TIMED]
    with _opened(name, embed) as system:
        figures = {
            "bulk": len(timed.turns) * 1000 / milliseconds(system.load, timed.turns),
            "recall": median_milliseconds(system.search, unseen),
            "turn": median_milliseconds(system.turn, new[_WARM_UP_CALLS:]),
        }
        if name != ENCODER:
            require(_finds(system, timed.turns), f"{name} finds what it loaded")
            require(_finds(system, new[_WARM_UP_CALLS:]), f"{name} finds the messages of its turns")
        return figures


def _finds(system: System, turns: list[Turn]) -> bool:
    longest = max(turns, key=lambda turn: len(turn.text))
    return longest.id in system.search(Question(longest.text, "", frozenset()))


def _following(history: History, turns: list[Turn]) -> list[Turn]:
    start = max(turn.at for turn in history.turns) + timedelta(days=1)
    return [Turn(f"new {n}", "new", start + timedelta(minutes=n), "user", turn.text) for n, turn in enumerate(turns)]
