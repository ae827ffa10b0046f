"""The figures against their targets, as Markdown. A row that was not measured is left out."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from benchmarks.comparison.systems import IN_MEMORY, PEERS, ZHIJI

Results = dict[str, Any]
Row = tuple[str, str, str, bool]

RECALL_TARGETS = {"locomo": 0.80, "memdaily": 0.85, "prefeval": 0.92, "longmemeval-pooled": 0.93}
SMALL, LARGE, HUGE = 500, 10_000, 100_000

_SPEED_UPS = {
    "recall": ("`recall`, median, queries not seen before", 4),
    "turn": ("A whole `turn`, durable, against add plus search", 3),
    "bulk": ("`observe` in bulk, learning included", 1.5),
}
_SLOWDOWNS = {LARGE: 1.5, HUGE: 4}
_CEILINGS = {
    "proxy": ("What the proxy adds to `turn` before the first token", 5, "ms"),
    "first-turn": (f"First turn of a person not in memory, {LARGE:,} messages", 0.4, "s"),
    "one-shot": ("One-shot `zhiji turn`, model cached", 2, "s"),
    "memory": (f"Server memory, one person with {LARGE:,} messages", 700, "MB"),
}


def markdown(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [f"| {' | '.join(map(_cell, row))} |" for row in (headings, *rows)]
    return "\n".join([lines[0], "|" + "---|" * len(headings), *lines[1:]]) if len(lines) > 1 else ""


def tables(results: Results) -> str:
    targets = [*_side_by_side(results.get("speed")), *_growth(results), *_ceilings(results)]
    every = [
        _recall(results["recall"]) if "recall" in results else "",
        markdown(["Work", "Measured", "Target", "Met"], targets),
        _timings(results.get("speed", {})),
    ]
    return "\n\n".join(filter(None, every))


def fastest_peer(speed: Results, work: str) -> str:
    return min((name for name in PEERS if name in speed), key=lambda name: _cost(speed[name], work))


def _cost(figures: dict[str, float], work: str) -> float:
    return 1 / figures[work] if work == "bulk" else figures[work]


def _cell(value: object) -> str:
    return ("yes" if value else "**no**") if isinstance(value, bool) else str(value)


def _recall(recall: Results) -> str:
    rows = []
    for name, own in recall[ZHIJI].items():
        verdict = [f"{RECALL_TARGETS[name]:.2f}", own >= RECALL_TARGETS[name]] if name in RECALL_TARGETS else ["", ""]
        rows.append([name, *(f"{scores[name]:.3f}" for scores in recall.values()), *verdict])
    return markdown(["Recall@10", *recall, "Target", "Met"], rows)


def _side_by_side(speed: Results | None) -> Iterator[Row]:
    for work, (title, target) in _SPEED_UPS.items() if speed else ():
        peer = fastest_peer(speed, work)
        ratio = _cost(speed[peer], work) / _cost(speed[ZHIJI], work)
        yield title, f"{ratio:.2f}x {peer}", f"≥ {target}x the fastest peer", ratio >= target


def _growth(results: Results) -> Iterator[Row]:
    for count, target in _SLOWDOWNS.items():
        if pair := results.get(str(count)):
            small, large = pair
            measured = f"{large / small:.2f}x ({large:.1f} ms against {small:.1f})"
            title = f"`turn` with {count:,} stored messages"
            yield title, measured, f"≤ {target}x its time with {SMALL}", large / small <= target


def _ceilings(results: Results) -> Iterator[Row]:
    for name, (title, target, unit) in _CEILINGS.items():
        if name in results:
            yield title, f"{round(results[name], 2):.4g} {unit}", f"≤ {target} {unit}", results[name] <= target


def _timings(speed: Results) -> str:
    rows = []
    for name, it in speed.items():
        is_durable = name.startswith((ZHIJI, *PEERS)) and not name.startswith(IN_MEMORY)
        rows.append(
            [name, "yes" if is_durable else "no", f"{it['recall']:.1f}", f"{it['turn']:.1f}", round(it["bulk"])]
        )
    return markdown(["System", "Durable", "Search, ms", "Add plus search, ms", "Bulk, messages/s"], rows)
