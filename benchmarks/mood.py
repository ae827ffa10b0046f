"""Macro-F1 of the mood label through the public API: `python -m benchmarks.mood DATA_FOLDER`.

The folder's `mood/goemotions.jsonl` and `mood/smp2020.jsonl` hold one `{text, label}` a line.
"""

import argparse
import tempfile
from pathlib import Path

import msgspec
from sklearn.metrics import f1_score

from zhiji import Zhiji
from zhiji.types import Emotion

SETS = ("goemotions", "smp2020")


class Row(msgspec.Struct, frozen=True):
    text: str
    label: Emotion


def report(z: Zhiji, path: Path) -> str:
    rows = msgspec.json.Decoder(Row).decode_lines(path.read_bytes())
    labels = [label.value for label in Emotion]
    read = [z.read_mood(row.text).label.value for row in rows]
    scores = f1_score([row.label.value for row in rows], read, labels=labels, average=None)
    by_label = ", ".join(f"{label} {score:.2f}" for label, score in zip(labels, scores, strict=True))
    return f"{path.stem}: macro-F1 {scores.mean():.3f} on {len(rows)} texts ({by_label})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    folder = parser.parse_args().data / "mood"
    with tempfile.TemporaryDirectory() as store, Zhiji(store) as z:
        for name in SETS:
            print(report(z, folder / f"{name}.jsonl"))


if __name__ == "__main__":
    main()
