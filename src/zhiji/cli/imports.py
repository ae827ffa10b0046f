"""`zhiji import`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from zhiji.cli.facts import fact_line
from zhiji.cli.options import OWNER, Json, Store, UserId, open_user
from zhiji.cli.output import progress_bar, report

if TYPE_CHECKING:
    from zhiji.integrations.importing import Imported

app = typer.Typer()

_SHOWN_FACTS = 20
_SHOWN_CHARACTERS = 100


@app.command("import")
def import_(
    path: Annotated[Path, typer.Argument(help="A ZIP, a folder, or a JSON or JSON Lines file.")],
    user: UserId = OWNER,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Learn from old chats, or restore an export.

    It takes ChatGPT, Claude, DeepSeek, Gemini, Open WebUI, OpenAI-style, mem0, OpenClaw and Zhiji files. If it is
    interrupted, run it again: nothing is added twice.
    """
    from zhiji.integrations.importing import import_history

    with open_user(store, user) as person, progress_bar("Importing") as progress:
        imported = import_history(person, path, progress=progress)
    report(imported, _describe(imported), as_json)


def _describe(imported: "Imported") -> str:
    learnt = imported.learnt
    lines = [
        f"{' and '.join(imported.formats)}: added {imported.added:,}; {imported.known:,} already known or forgotten.",
        f"Learnt {len(learnt):,} fact(s).",
        *(f"  {fact_line(fact)[:_SHOWN_CHARACTERS]}" for fact in learnt[-_SHOWN_FACTS:]),
    ]
    if len(learnt) > _SHOWN_FACTS:
        lines.append(f"  and {len(learnt) - _SHOWN_FACTS:,} earlier ones: see `zhiji facts`")
    if waiting := sum(fact.needs_confirmation for fact in learnt):
        lines.append(f"{waiting:,} of them shape no reply until you confirm them: see `zhiji facts`.")
    lines += [f"Skipped {skip.count:,}: {skip.reason} (first: {skip.first})" for skip in imported.skipped]
    return "\n".join(lines)
