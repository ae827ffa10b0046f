"""`zhiji doctor`, `reindex` and `reread`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import typer

from zhiji.cli.options import Json, Store, Yes, confirm, open_store
from zhiji.cli.output import progress_bar, report, table
from zhiji.errors import ZhijiError

if TYPE_CHECKING:
    from zhiji import Zhiji

app = typer.Typer()

OneOrAll = Annotated[str | None, typer.Option("--user", "-u", help="One person; everyone by default.")]


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    detail: str


@app.command()
def doctor(store: Store = None, as_json: Json = False) -> None:
    """Check the settings, store, master key, encoder and chat model.

    It exits with 1 if any of them fails. Having no chat model is not a failure.
    """
    checks = list(_checks(store))
    rows = [(check.name, "ok" if check.ok else "FAILED", check.detail) for check in checks]
    passed = all(check.ok for check in checks)
    report({"ok": passed, "checks": checks}, table(["CHECK", "RESULT", "DETAIL"], rows, ""), as_json)
    raise typer.Exit(0 if passed else 1)


@app.command()
def reindex(
    user: OneOrAll = None,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Finish queued encoding, as after a change of recall encoder."""
    with open_store(store) as z:
        user_ids = z.users() if user is None else [user]
        for number, user_id in enumerate(user_ids, 1):
            with progress_bar(f"Person {number} of {len(user_ids)}") as progress:
                for room in z.user(user_id).everywhere():
                    room.reindex(progress)
    report({"people": len(user_ids)}, f"People whose index is now up to date: {len(user_ids)}.", as_json)


@app.command()
def reread(
    user: OneOrAll = None,
    with_model: Annotated[bool, typer.Option("--with-model", help="Also have the chat model read them.")] = False,
    yes: Yes = False,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Read stored messages again, to drop wrong facts and find missed ones.

    What a person added, confirmed, rejected or hid stays. Those who have paused learning are left out.
    """
    with open_store(store) as z:
        users = [z.user(user)] if user else [one for one in map(z.user, z.users()) if one.standing().learning]
        rooms = [room for one in users for room in one.everywhere() if not room.is_speaker or room.standing().learning]
        if with_model:
            confirm(f"Send about {sum(one.reread_tokens() for one in rooms):,} tokens to the chat model?", yes)
        results = []
        for number, one in enumerate(rooms, 1):
            with progress_bar(f"Memory {number} of {len(rooms)}") as progress:
                results.append(one.reread(with_model=with_model, progress=progress))
    totals = {name: sum(getattr(one, name) for one in results) for name in ("messages", "added", "removed")}
    words = "Messages read: {messages}. Facts added: {added}. Facts removed: {removed}.".format(**totals)
    report({"people": len(users), **totals}, words, as_json)


def _checks(store: str | None) -> Iterator[Check]:
    yield (settings := _check("settings", _settings))
    if not settings.ok:
        return
    try:
        z = open_store(store)
    except ZhijiError as error:
        yield Check("store", False, str(error))
        return
    with z:
        yield _check("store", lambda: f"{z.location} (people: {len(z.users())})")
        yield Check("master key", True, f"{z.key_origin}. Back it up: nothing can be read without it.")
        yield _check("encoder", lambda: _encoder(z))
        yield _check("chat model", lambda: _chat_model(z))


def _check(name: str, probe: Callable[[], str]) -> Check:
    try:
        return Check(name, True, probe())
    except ZhijiError as error:
        return Check(name, False, str(error))


def _settings() -> str:
    from zhiji.settings import config_folder, load_settings

    load_settings()
    path = config_folder() / "config.toml"
    return str(path) if path.is_file() else f"Defaults and ZHIJI_* variables; there is no {path}."


def _encoder(z: "Zhiji") -> str:

    z.warm_up()
    return ", ".join(filter(None, [z.settings.encoder, z.settings.recall_encoder]))


def _chat_model(z: "Zhiji") -> str:
    if (model := z.chat_model()) is None:
        return "None. Memory works without one; for replies, set ZHIJI_UPSTREAM and ZHIJI_MODEL."
    model.probe()
    return f"{model.name or 'The default model'} at {model.url} answers."
