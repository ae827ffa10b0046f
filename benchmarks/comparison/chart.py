"""A small bar chart of the comparison, as SVG."""

from collections.abc import Iterator
from html import escape
from statistics import fmean

from benchmarks.comparison.systems import PEERS, ZHIJI
from benchmarks.comparison.tables import Results

_LABELS, _BAR, _PANEL, _ROW, _TOP = 170, 140, 195, 22, 34
_OWN_COLOUR, _PEER_COLOUR = "#c2410c", "#94a3b8"


def chart(results: Results) -> str:
    recall, speed = results.get("recall", {}), results.get("speed", {})
    panels = {
        ("Mean recall@10 (more is better)", ".2f"): {name: fmean(it.values()) for name, it in recall.items()},
        ("Search, ms (less is better)", ".1f"): {name: it["recall"] for name, it in speed.items()},
        ("Messages/s (more is better)", ".0f"): {name: it["bulk"] for name, it in speed.items()},
    }
    names = [name for name in (ZHIJI, *PEERS) if name in recall or name in speed]
    drawn = [(heading, values) for heading, values in panels.items() if values]
    shapes = [_text(8, _TOP + _ROW * row + 12, name) for row, name in enumerate(names)]
    for column, (heading, values) in enumerate(drawn):
        shapes += _panel(_LABELS + _PANEL * column, *heading, names, values)
    size = f'width="{_LABELS + _PANEL * len(drawn)}" height="{_TOP + _ROW * len(names) + 4}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12" fill="#1e293b">'
    background = '<title>Zhiji and its peers</title><rect width="100%" height="100%" fill="white"/>'
    return "\n".join([opening, background, *shapes, "</svg>\n"])


def _panel(left: int, title: str, digits: str, names: list[str], values: dict[str, float]) -> Iterator[str]:
    yield _text(left, 20, title)
    longest = max(values.get(name, 0) for name in names) or 1
    for row, name in enumerate(names):
        if name in values:
            top, width = _TOP + _ROW * row, round(_BAR * values[name] / longest)
            colour = _OWN_COLOUR if name == ZHIJI else _PEER_COLOUR
            yield f'<rect x="{left}" y="{top}" width="{width}" height="16" fill="{colour}"/>'
            yield _text(left + width + 4, top + 12, format(values[name], digits))


def _text(x: int, y: int, text: str) -> str:
    return f'<text x="{x}" y="{y}">{escape(text)}</text>'
