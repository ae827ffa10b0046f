"""`zhiji preferences`."""

from typing import Annotated

import typer

from zhiji.cli.options import OWNER, Json, Store, UserId, open_user, stands_alone
from zhiji.cli.output import report, table

app = typer.Typer(name="preferences")

Name = Annotated[str, typer.Argument(help="language, verbosity, tone or opening.")]


def _report(preferences: dict[str, str], as_json: bool) -> None:
    report(preferences, table(["PREFERENCE", "VALUE"], preferences.items(), "No preferences."), as_json)


@app.callback(invoke_without_command=True)
def preferences(context: typer.Context, user: UserId = OWNER, store: Store = None, as_json: Json = False) -> None:
    """Show how the person wants replies, or change it."""
    if stands_alone(context):
        with open_user(store, user) as person:
            _report(person.preferences(), as_json)


@app.command("set")
def set_preference(
    name: Name,
    value: Annotated[str, typer.Argument(help="Such as zh, concise or 幽默.")],
    user: UserId = OWNER,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Set one preference."""
    with open_user(store, user) as person:
        _report(person.set_preference(name, value), as_json)


@app.command()
def clear(name: Name, user: UserId = OWNER, store: Store = None, as_json: Json = False) -> None:
    """Clear one preference."""
    set_preference(name, "", user, store, as_json)
