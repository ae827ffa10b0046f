"""Words the planned cues within the budget, and puts the brief into a request."""

from collections.abc import Sequence
from operator import itemgetter

from zhiji.brief.cues import Cue, Macros
from zhiji.models.chat import ChatMessage
from zhiji.text.spelling import estimate_tokens
from zhiji.text.templates import as_line
from zhiji.types import BriefPart

OPEN, CLOSE = "<zhiji-brief>", "</zhiji-brief>"
_LAYOUT_TOKENS = 40
_LINE_TOKENS = 2


def render(macros: Macros, cues: Sequence[Cue], budget: int) -> tuple[str, tuple[BriefPart, ...]]:
    """Required cues are paid for first; the rest are taken in order while they fit."""
    parts = [BriefPart(cue.section.value, as_line(cue.word(macros)), cue.why, cue.ref) for cue in cues]
    costs = [estimate_tokens(part.text) + _LINE_TOKENS for part in parts]
    spare = budget - _LAYOUT_TOKENS - sum(cost for cue, cost in zip(cues, costs, strict=True) if cue.required)
    chosen = []
    for cue, part, cost in zip(cues, parts, costs, strict=True):
        if cue.required or cost <= spare:
            chosen.append((cue.place, part))
            spare -= 0 if cue.required else cost
    kept = [part for _, part in sorted(chosen, key=itemgetter(0))]
    lines: dict[str, list[str]] = {}
    for part in kept:
        lines.setdefault(part.section, []).append(part.text)
    return f"{OPEN}\n{macros.layout(lines).strip()}\n{CLOSE}", tuple(kept)


def with_brief(messages: Sequence[ChatMessage], brief_text: str) -> list[ChatMessage]:
    """A copy with the brief at the start of the last user message, so that all before it stays cacheable."""
    placed = list(messages)
    last = max(index for index, message in enumerate(placed) if message.get("role") == "user")
    content = placed[last].get("content")
    if isinstance(content, list):
        placed[last] = placed[last] | {"content": [{"type": "text", "text": f"{brief_text}\n\n"}, *content]}
    else:
        placed[last] = placed[last] | {"content": f"{brief_text}\n\n{content or ''}"}
    return placed
