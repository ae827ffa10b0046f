"""`zhiji spaces`."""

from collections.abc import Sequence
from typing import Annotated

import typer

from zhiji.cli.options import OWNER, Json, Store, UserId, Yes, confirm, open_user, stands_alone
from zhiji.cli.output import report, table
from zhiji.types import Space

app = typer.Typer(name="spaces")

Name = Annotated[str, typer.Argument(help="The space's name.")]


def _table(spaces: Sequence[Space]) -> str:
    rows = [(one.name, one.messages, one.facts, ", ".join(one.speakers), one.persona) for one in spaces]
    return table(["NAME", "MESSAGES", "FACTS", "SPEAKERS", "PERSONA"], rows, "")


@app.callback(invoke_without_command=True)
def spaces(context: typer.Context, user: UserId = OWNER, store: Store = None, as_json: Json = False) -> None:
    """List a person's spaces, or change them. `zhiji --space NAME ...` works in one."""
    if stands_alone(context):
        with open_user(store, user) as person:
            found = person.spaces.all()
        report(found, _table(found), as_json)


@app.command()
def persona(
    name: Name,
    text: Annotated[str, typer.Argument(help="An empty one clears it.")],
    user: UserId = OWNER,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Say who the assistant is in a space."""
    with open_user(store, user) as person:
        space = person.in_space(name).spaces.set_persona(text)
    report(space, _table([space]), as_json)


@app.command()
def delete(name: Name, yes: Yes = False, user: UserId = OWNER, store: Store = None, as_json: Json = False) -> None:
    """Erase a space and its groups."""
    confirm(f"Erase everything in the space {name!r} for good?", yes)
    with open_user(store, user) as person:
        person.spaces.delete(name)
    report({"deleted": name}, "Deleted.", as_json)


@app.command()
def share(
    fact_id: Annotated[str, typer.Argument(metavar="ID", help="As `zhiji facts` lists it.")],
    stop: Annotated[bool, typer.Option("--stop", help="Keep it to the space that it came from again.")] = False,
    user: UserId = OWNER,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Let every space know a fact."""
    with open_user(store, user) as person:
        fact = person.profile.share(fact_id, not stop)
    report(fact, "Shared." if fact.shared else "No longer shared.", as_json)
