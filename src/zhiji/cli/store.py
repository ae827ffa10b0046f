"""Backing up, restoring and moving a store, and changing its master key."""

from typing import TYPE_CHECKING, Annotated

import typer

from zhiji.cli.options import Json, Store, open_store
from zhiji.cli.output import report

if TYPE_CHECKING:
    from zhiji import Zhiji

app = typer.Typer()

Backup = Annotated[str, typer.Argument(help="The backup's folder.")]


@app.command()
def backup(folder: Backup, store: Store = None, as_json: Json = False) -> None:
    """Copy the store, while it is in use, into a new folder. The master key is not in the copy."""
    _copy(store, folder, as_json)


@app.command()
def restore(folder: Backup, store: Store = None, as_json: Json = False) -> None:
    """Copy a backup into an empty store. It needs the master key that the backup was made under."""
    _copy(folder, _location(store), as_json)


@app.command()
def move(
    target: Annotated[str, typer.Argument(help="An empty PostgreSQL database's URL, or a new folder.")],
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Copy the store to PostgreSQL, or back. Stop the server first; the old store is left as it is."""
    _copy(store, target, as_json)


@app.command("rotate-key")
def rotate_key(store: Store = None, as_json: Json = False) -> None:
    """Put the store under a new master key. Old keys are kept, since backups and other stores need them."""
    with _open_existing(store) as z:
        key_id = z.rotate_key()
        text = f"The store is now under master key {key_id}. Back up {z.key_origin} again."
        report({"master_key_id": key_id}, text, as_json)


def _location(store: str | None) -> str:
    from zhiji.settings import load_settings

    return load_settings(store=store).store


def _open_existing(store: str | None) -> "Zhiji":
    from zhiji.storage.maintenance import require_store

    require_store(_location(store))
    return open_store(store)


def _copy(source: str | None, target: str, as_json: bool) -> None:
    with _open_existing(source) as z:
        copied = z.copy_to(target)
        text = (
            f"Copied {copied.records:,} records to {copied.location}.\n"
            f"It opens only with master key {' and '.join(copied.master_key_ids)}, which is not in the copy. "
            f"Keep {z.key_origin} safe, apart from it."
        )
        report(copied, text, as_json)
