"""`zhiji forget`, `erase`, `pause`, `resume` and `export`."""

import os
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from zhiji.cli.facts import fact_line
from zhiji.cli.options import OWNER, Json, Store, UserId, Yes, agrees, confirm, open_user
from zhiji.cli.output import as_json_text, note, report, say
from zhiji.types import Forgotten, Match

app = typer.Typer()

_FEW_RECORDS = 10
_PREVIEW_LINES = 20
_PREVIEW_CHARACTERS = 100


@app.command()
def forget(
    about: Annotated[str, typer.Argument(help="A subject, a name or a few words.")],
    similar: Annotated[bool, typer.Option("--similar", help="Also erase what only resembles it.")] = False,
    preview: Annotated[bool, typer.Option("--preview", help="Only show what would be erased.")] = False,
    yes: Yes = False,
    user: UserId = OWNER,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Erase what concerns a subject.

    It shows the matches and asks first when they are many or loose. Each loose one needs a yes, or --similar --yes.
    """
    with open_user(store, user) as person:
        found = person.forget(about, similar=similar, preview=True)
        if preview:
            report(found, _describe("Would erase", found), as_json)
            return
        count = len(found.facts) + len(found.messages)
        needs_consent = not yes and (count > _FEW_RECORDS or (similar and count > 0))
        offers_similar = not yes and bool(found.similar) and sys.stdin.isatty()
        if needs_consent or offers_similar:
            note(_describe("Would erase", found))
        confirm("Erase these for good?", not needs_consent)
        only = [item.id for item in found.items if item.certain or (offers_similar and _is_chosen(item))]
        erased = person.forget(about, only=only)
        erased = erased if offers_similar else replace(erased, similar=found.similar)
    report(erased, _describe("Erased", erased), as_json)


@app.command()
def erase(yes: Yes = False, user: UserId = OWNER, store: Store = None, as_json: Json = False) -> None:
    """Erase everything about a person."""
    with open_user(store, user) as person:
        confirm(f"Erase everything about {person.id!r} for good?", yes)
        person.erase()
    report({"erased": person.id}, "Everything is erased.", as_json)


@app.command()
def pause(user: UserId = OWNER, store: Store = None, as_json: Json = False) -> None:
    """Stop learning. What is known is still used."""
    with open_user(store, user) as person:
        person.pause()
        report(person.standing(), "Learning is paused.", as_json)


@app.command()
def resume(user: UserId = OWNER, store: Store = None, as_json: Json = False) -> None:
    """Start learning again."""
    with open_user(store, user) as person:
        person.resume()
        standing = person.standing()
    report(standing, "Learning is on." if standing.learning else "Learning waits for the person's consent.", as_json)


@app.command()
def export(
    output: Annotated[Path | None, typer.Option("--output", "-o", help="A new file, readable only by you.")] = None,
    user: UserId = OWNER,
    store: Store = None,
    as_json: Annotated[bool, typer.Option("--json", help="Changes nothing: an export is always JSON.")] = False,
) -> None:
    """Print all that is stored about a person, as JSON."""
    with open_user(store, user) as person:
        text = as_json_text(person.export())
    if output is None:
        say(text)
        return
    with open(output, "x", encoding="utf-8", opener=partial(os.open, mode=0o600)) as file:
        file.write(f"{text}\n")
    note(f"Wrote {output}. It is not encrypted.")


def _is_chosen(item: Match) -> bool:
    return agrees(f"Also erase this {item.kind}?{_sample([item.text])[0]}")


def _describe(verb: str, forgotten: Forgotten) -> str:
    facts, messages = forgotten.facts, forgotten.messages
    lines = [f"{verb} {len(facts)} fact(s), {len(messages)} message(s) and {forgotten.other} other record(s)."]
    lines += _sample([*map(fact_line, facts), *(message.text for message in messages)])
    if forgotten.similar:
        lines += ["These only resemble it, and --similar would erase them too:", *_sample(list(forgotten.similar))]
    return "\n".join(lines)


def _sample(texts: list[str]) -> list[str]:
    from zhiji.text.spelling import excerpt

    more = [f"  and {len(texts) - _PREVIEW_LINES} more"] if len(texts) > _PREVIEW_LINES else []
    return [*(f"  {excerpt(text, _PREVIEW_CHARACTERS)}" for text in texts[:_PREVIEW_LINES]), *more]
