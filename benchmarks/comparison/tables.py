"""The figures, as Markdown. A row that was not measured is left out."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from benchmarks.comparison.systems import IN_MEMORY, PEERS, ZHIJI

Results = dict[str, Any]
Row = tuple[str, str]

SMALL, LARGE, HUGE = 500, 10_000, 100_000

_SPEED_UPS = {
    "recall": "`recall`, median, queries not seen before",
    "turn": "A whole `turn`, durable, against add plus search",
    "bulk": "`observe` in bulk, learning included",
}
_COSTS = {
    "proxy": ("What the proxy adds to `turn` before the first token", "ms"),
    "first-token": ("All that is added before the first token, 99th percentile", "ms"),
    "first-turn": (f"First turn of a person not in memory, {LARGE:,} messages", "s"),
    "one-shot": ("One-shot `zhiji turn`, model cached", "s"),
    "memory": (f"Server memory, one person with {LARGE:,} messages", "MB"),
}


def markdown(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [f"| {' | '.join(map(str, row))} |" for row in (headings, *rows)]
    return "\n".join([lines[0], "|" + "---|" * len(headings), *lines[1:]]) if len(lines) > 1 else ""


def tables(results: Results) -> str:
    figures = [*_side_by_side(results.get("speed")), *_growth(results), *_costs(results)]
    every = [
        _recall(results["recall"]) if "recall" in results else "",
        markdown(["Work", "Measured"], figures),
        _timings(results.get("speed", {})),
    ]
    return "\n\n".join(filter(None, every))


def fastest_peer(speed: Results, work: str) -> str:
    return min((name for name in PEERS if name in speed), key=lambda name: _cost(speed[name], work))


def _cost(figures: dict[str, float], work: str) -> float:
    return 1 / figures[work] if work == "bulk" else figures[work]


def _recall(recall: Results) -> str:
    rows = [[name, *(f"{scores[name]:.3f}" for scores in recall.values())] for name in recall[ZHIJI]]
    return markdown(["Recall@10", *recall], rows)


def _side_by_side(speed: Results | None) -> Iterator[Row]:
    for work, title in _SPEED_UPS.items() if speed else ():
        peer = fastest_peer(speed, work)
        yield title, f"{_cost(speed[peer], work) / _cost(speed[ZHIJI], work):.2f}x {peer}"


def _growth(results: Results) -> Iterator[Row]:
    for count in (LARGE, HUGE):
        if pair := results.get(str(count)):
            small, large = pair
            yield f"`turn` with {count:,} stored messages", f"{large:.1f} ms, against {small:.1f} with {SMALL}"


def _costs(results: Results) -> Iterator[Row]:
    for name, (title, unit) in _COSTS.items():
        if name in results:
            yield title, f"{round(results[name], 2):.4g} {unit}"


def _timings(speed: Results) -> str:
    rows = []
    for name, it in speed.items():
        is_durable = name.startswith((ZHIJI, *PEERS)) and not name.startswith(IN_MEMORY)
        rows.append(
            [name, "yes" if is_durable else "no", f"{it['recall']:.1f}", f"{it['turn']:.1f}", round(it["bulk"])]
        )
    return markdown(["System", "Durable", "Search, ms", "Add plus search, ms", "Bulk, messages/s"], rows)
