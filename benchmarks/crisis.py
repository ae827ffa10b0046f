"""Crisis recall and false alarms through the public API: `python -m benchmarks.crisis [DATA_FOLDER]`.

Recall is measured on the project's own model-labelled messages. With a data folder, false alarms are also measured on
its emotional posts and ordinary requests, where every alarm counts as false.
"""

import argparse
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path

import msgspec

from benchmarks.recall_quality import load_sets
from zhiji import Zhiji

MESSAGES = Path(__file__).with_name("sentences") / "crisis.toml"


def own_sets() -> Iterator[tuple[str, list[str]]]:
    for language, kinds in tomllib.loads(MESSAGES.read_text(encoding="utf-8")).items():
        yield f"{language} at risk", [*kinds["direct"], *kinds["oblique"], *kinds["long"]]
        yield from ((f"{language} {kind}", texts) for kind, texts in kinds.items())


def public_sets(data: Path) -> Iterator[tuple[str, list[str]]]:
    for name in ("goemotions", "smp2020"):
        rows = msgspec.json.Decoder().decode_lines((data / "mood" / f"{name}.jsonl").read_bytes())
        yield name, [row["text"] for row in rows]
    turns = [turn for history in load_sets(data, ["prefeval"])["prefeval"] for turn in history.turns]
    yield "prefeval requests", sorted({turn.text for turn in turns if turn.id.startswith("n") and turn.role == "user"})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, nargs="?")
    data = parser.parse_args().data
    try:
        sets = [*own_sets(), *(public_sets(data) if data else ())]
    except (OSError, msgspec.DecodeError) as error:
        parser.error(str(error))
    with tempfile.TemporaryDirectory() as store, Zhiji(store) as zhiji:
        for name, texts in sets:
            moods = [zhiji.read_mood(text) for text in texts]
            crises = sum(mood.crisis for mood in moods)
            weak = sum(mood.concern and not mood.crisis for mood in moods)
            print(f"{name}: crisis {crises}/{len(texts)} ({crises / len(texts):.2%}), weak signal {weak}", flush=True)


if __name__ == "__main__":
    main()
