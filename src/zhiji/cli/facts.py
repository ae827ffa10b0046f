"""`zhiji facts`."""

from collections.abc import Sequence
from typing import Annotated

import typer

from zhiji.cli.options import OWNER, Json, Store, UserId, open_user, stands_alone
from zhiji.cli.output import report, table
from zhiji.types import USER, Fact, Status

app = typer.Typer(name="facts")

FactId = Annotated[str, typer.Argument(metavar="ID", help="As `zhiji facts` lists it.")]


def fact_line(fact: Fact) -> str:
    whose = "" if fact.subject == USER else f"{fact.subject}, "
    return f"{whose}{fact.attribute}: {' '.join(fact.value.split())}"


def _standing(fact: Fact) -> str:
    marks = {"unconfirmed": fact.needs_confirmation, "private": fact.private, "replaced": fact.status != Status.CURRENT}
    return ", ".join([fact.source, *(mark for mark, applies in marks.items() if applies)])


def _table(facts: Sequence[Fact]) -> str:
    rows = [(fact.id, fact.said_at.date(), _standing(fact), fact_line(fact)) for fact in facts]
    return table(["ID", "DATE", "SOURCE", "FACT"], rows, "No facts.")


@app.callback(invoke_without_command=True)
def facts(context: typer.Context, user: UserId = OWNER, store: Store = None, as_json: Json = False) -> None:
    """List what is known, or change it."""
    if stands_alone(context):
        list_facts(user, store, as_json)


@app.command("list")
def list_facts(user: UserId = OWNER, store: Store = None, as_json: Json = False) -> None:
    """List the current facts."""
    with open_user(store, user) as person:
        current = person.facts()
    report(current, _table(current), as_json)


@app.command()
def add(
    text: Annotated[str, typer.Argument(help="A sentence, as the person would say it.")],
    user: UserId = OWNER,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Store the facts in a sentence."""
    with open_user(store, user) as person:
        added = person.profile.add(text)
    report(added, _table(added), as_json)


@app.command()
def edit(
    fact_id: FactId,
    value: Annotated[str, typer.Argument(help="The right value.")],
    user: UserId = OWNER,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Replace a fact's value. The old one stays in its history."""
    with open_user(store, user) as person:
        fact = person.profile.edit(fact_id, value)
    report(fact, _table([fact]), as_json)


@app.command()
def confirm(fact_id: FactId, user: UserId = OWNER, store: Store = None, as_json: Json = False) -> None:
    """Say that a guess is right."""
    with open_user(store, user) as person:
        fact = person.profile.confirm(fact_id)
    report(fact, _table([fact]), as_json)


@app.command()
def reject(fact_id: FactId, user: UserId = OWNER, store: Store = None, as_json: Json = False) -> None:
    """Say that a fact was never true."""
    with open_user(store, user) as person:
        person.profile.reject(fact_id)
    report({"rejected": fact_id}, "Rejected.", as_json)


@app.command()
def private(
    fact_id: FactId,
    off: Annotated[bool, typer.Option("--off", help="Use it again.")] = False,
    user: UserId = OWNER,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Keep a fact, but show it to no model."""
    with open_user(store, user) as person:
        fact = person.profile.set_private(fact_id, not off)
    report(fact, _table([fact]), as_json)


@app.command()
def delete(fact_id: FactId, user: UserId = OWNER, store: Store = None, as_json: Json = False) -> None:
    """Erase a fact and the words that stated it."""
    with open_user(store, user) as person:
        person.profile.delete(fact_id)
    report({"deleted": fact_id}, "Deleted.", as_json)


@app.command()
def history(fact_id: FactId, user: UserId = OWNER, store: Store = None, as_json: Json = False) -> None:
    """Show a fact's earlier and later values."""
    with open_user(store, user) as person:
        line = person.profile.history(fact_id)
    report(line, _table(line), as_json)
