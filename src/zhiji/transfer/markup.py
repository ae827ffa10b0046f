"""Takes out of a reply what its app showed as a link, a widget or folded thinking."""

import json
import re
from contextlib import suppress

from zhiji.models.chat import without_thinking

# ChatGPT's widgets stand between private-use characters: a kind, then its arguments.
_WIDGET = re.compile("( ?)\ue200([^\ue200\ue201\n]*)\ue201?")
_CITATION = re.compile(r" ?(【[^【】†\n]{1,40}†[^【】\n]{0,200}】|\[(citation|reference):\d+\])|[\ue200-\ue206]")
_FOLDED_STEP = re.compile(r'<details type="(reasoning|tool_calls|code_interpreter)".*?(</details>|\Z)', re.DOTALL)
_LINE_END = re.compile(r"<br\s*/?>|</(?:p|li|h[1-6]|tr|pre|div)>", re.IGNORECASE)
_CELL_END = re.compile(r"</t[dh]>", re.IGNORECASE)


def without_citations(reply: str) -> str:
    return _CITATION.sub("", _WIDGET.sub(_shown_words, reply))


def without_steps(reply: str) -> str:
    """Open WebUI keeps thinking and tool results inside the reply."""
    return without_thinking(_FOLDED_STEP.sub("", reply))


def html_as_text(html: str) -> str:
    from markupsafe import Markup

    lines = (Markup(line).striptags() for line in _LINE_END.split(_CELL_END.sub(" ", html)))
    return "\n".join(filter(None, lines))


def _shown_words(widget: re.Match[str]) -> str:
    """A name or a link's title is part of the sentence."""
    kind, argument, *_ = f"{widget[2]}\ue202".split("\ue202")
    if kind in ("url", "video"):
        return widget[1] + argument
    if kind.endswith("entity"):
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            name: str = json.loads(argument)[1]
            return widget[1] + name
    return ""
