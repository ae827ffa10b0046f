"""What reaches the model: `python -m benchmarks.briefs DATA_FOLDER LIFE...`.

The sets are those of `recall_quality`. Each question is asked in a conversation of its own, with learning paused.
"""

import argparse
import re
import tempfile
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

import msgspec

from benchmarks.lives import Life
from benchmarks.reading import shares
from benchmarks.recall_quality import History, load_sets
from zhiji import Brief, Message, User, Zhiji
from zhiji.text.spelling import estimate_tokens

Score = tuple[str, float]
_TELLING_CHARACTERS = 12


def life_scores(z: Zhiji, path: Path) -> Iterator[Score]:
    for turn, brief in Life(path).play(z.user(path.stem)):
        yield "lives: tokens", estimate_tokens(brief.text)
        for name, patterns in (("needs met", turn.needs), ("intrusions", turn.never)):
            yield from ((f"lives: {name}", bool(re.search(one, brief.text, re.IGNORECASE))) for one in patterns)


def set_scores(user: User, name: str, history: History) -> Iterator[Score]:
    user.observe(Message(**msgspec.structs.asdict(turn)) for turn in history.turns)
    user.pause()
    said, last = {turn.id: turn.text for turn in history.turns}, max(turn.at for turn in history.turns)
    sources = {fact.id: fact.message_id for fact in user.facts()}
    for number, question in enumerate(history.questions):
        brief = user.turn(question.text, at=(question.at or last) + timedelta(hours=1), session=f"question {number}")
        yield f"{name}: tokens", estimate_tokens(brief.text)
        yield f"{name}: evidence", len(question.evidence & told(brief, said, sources)) / len(question.evidence)


def told(brief: Brief, said: dict[str, str], sources: dict[str, str | None]) -> set[str]:
    """The messages that the brief quotes, or states a fact of. A line counts only if the model is given its words."""
    lines = ((sources.get(part.ref or "") or part.ref or "", part) for part in brief.parts if part.text in brief.text)
    return {ref for ref, part in lines if part.ref in sources or _quotes(part.text, said.get(ref, ""))}


def _quotes(line: str, text: str) -> bool:
    line, text = "".join(filter(str.isalnum, line)), "".join(filter(str.isalnum, text))
    size = min(_TELLING_CHARACTERS, len(text))
    return size > 0 and any(line[start : start + size] in text for start in range(len(line) - size + 1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("lives", type=Path, nargs="*")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as store, Zhiji(store) as z:
        scores = [score for path in options.lives for score in life_scores(z, path)]
        for name, histories in load_sets(options.data).items():
            scores += [score for one in histories for score in set_scores(z.user(f"{name} {one.id}"), name, one)]
    for name, (mean, count) in shares(scores).items():
        print(f"{name}: {mean:.3f} over {count}")


if __name__ == "__main__":
    main()
