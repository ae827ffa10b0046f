"""Words the planned cues within the budget."""

from collections.abc import Sequence

from zhiji.brief.cues import Cue, Macros
from zhiji.text.spelling import estimate_tokens
from zhiji.text.templates import as_line
from zhiji.types import BriefPart

OPEN, CLOSE = "<zhiji-brief>", "</zhiji-brief>"
_LAYOUT_TOKENS, _CLOSEST_TOKENS = 40, 30
_LINE_TOKENS = 2


def render(macros: Macros, cues: Sequence[Cue], budget: int) -> tuple[str, tuple[BriefPart, ...]]:
    """Required cues are paid for first; the rest are taken in order while they fit."""
    parts = [BriefPart(cue.section.value, as_line(cue.word(macros)), cue.why, cue.ref) for cue in cues]
    costs = [estimate_tokens(part.text) + _LINE_TOKENS for part in parts]
    frame = _LAYOUT_TOKENS + (_CLOSEST_TOKENS if any(cue.is_closest for cue in cues) else 0)
    spare = budget - frame - sum(cost for cue, cost in zip(cues, costs, strict=True) if cue.required)
    chosen = []
    for cue, part, cost in zip(cues, parts, costs, strict=True):
        if cue.required or cost <= spare:
            chosen.append((cue, part))
            spare -= 0 if cue.required else cost
    chosen.sort(key=lambda pair: pair[0].place)
    lines: dict[str, list[str]] = {}
    for cue, part in chosen:
        lines.setdefault(part.section, []).append(part.text)
        if cue.is_closest:  # They stay in their section too, for a layout that does not set them apart.
            lines.setdefault("closest", []).append(part.text)
    return f"{OPEN}\n{macros.layout(lines).strip()}\n{CLOSE}", tuple(part for _, part in chosen)
