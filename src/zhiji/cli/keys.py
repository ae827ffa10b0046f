"""`zhiji keys`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from zhiji.cli.options import OWNER, Json, Store, chosen_space, open_store, stands_alone
from zhiji.cli.output import note, report, table
from zhiji.errors import InvalidInputError

if TYPE_CHECKING:
    from zhiji.storage.api_keys import Keys
    from zhiji.storage.records import ApiKey

app = typer.Typer(name="keys")


@contextmanager
def _open_keys(store: str | None) -> Iterator["Keys"]:

    with open_store(store) as z:
        yield z.keys


def _listed(key: "ApiKey") -> dict[str, object]:
    return {
        "id": key.id,
        "kind": key.kind,
        "user": key.user,
        "space": key.space or None,
        "label": key.label,
        "created_at": key.created_at,
    }


@app.callback(invoke_without_command=True)
def keys(context: typer.Context, store: Store = None, as_json: Json = False) -> None:
    """List, create and revoke the server's keys."""
    if stands_alone(context):
        list_keys(store, as_json)


@app.command("list")
def list_keys(store: Store = None, as_json: Json = False) -> None:
    """List the keys. Only their hashes are kept, so none can be shown again."""
    with _open_keys(store) as stored:
        current = stored.all()
    rows = [(key.id, key.created_at.date(), key.kind, key.user, key.space, key.label) for key in current]
    report(
        [*map(_listed, current)], table(["ID", "CREATED", "KIND", "USER", "SPACE", "LABEL"], rows, "No keys."), as_json
    )


@app.command()
def create(
    user: Annotated[str | None, typer.Option("--user", "-u", help="Whose key; the owner's by default.")] = None,
    application: Annotated[bool, typer.Option("--app", help="For a client that names the person itself.")] = False,
    label: Annotated[str, typer.Option(help="A reminder of where it is used.")] = "",
    space: Annotated[str | None, typer.Option(help="The only space that it works in.")] = None,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Create a personal key, or an application key, and print it once."""
    if application and user is not None:
        raise InvalidInputError("An application key belongs to no one person: give --app or --user, not both.")
    with _open_keys(store) as stored:
        secret, key = stored.create(
            None if application else OWNER if user is None else user, label, space or chosen_space()
        )
    report(_listed(key) | {"key": secret}, secret, as_json)
    if not as_json:
        note(f"Keep it now: it cannot be shown again. `zhiji keys revoke {key.id}` ends it.")


@app.command()
def revoke(
    key: Annotated[str, typer.Argument(help="Its id, or the key itself.")], store: Store = None, as_json: Json = False
) -> None:
    """End a key, at once, on every running server."""
    with _open_keys(store) as stored:
        report({"revoked": stored.revoke(key).id}, "Revoked.", as_json)
