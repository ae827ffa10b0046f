"""`zhiji plans`."""

from collections.abc import Sequence
from typing import Annotated

import typer

from zhiji.cli.options import OWNER, Json, Store, UserId, open_user, stands_alone
from zhiji.cli.output import report, table
from zhiji.types import Plan, PlanKind, PlanState

app = typer.Typer(name="plans")

PlanId = Annotated[str, typer.Argument(metavar="ID", help="As `zhiji plans` lists it.")]
When = Annotated[str | None, typer.Option(help="Such as 2027-03-05, 'Friday 9am' or 'every day at 8'.")]
Kind = Annotated[PlanKind | None, typer.Option(case_sensitive=False, help="Only plans of this kind.")]
State = Annotated[PlanState | None, typer.Option(case_sensitive=False, help="Where it stands.")]


def _table(plans: Sequence[Plan]) -> str:
    rows = [
        (p.id, p.kind, p.state, f"{p.starts:%Y-%m-%d %H:%M}" if p.starts else p.on, p.repeats, p.subject, p.text)
        for p in plans
    ]
    return table(["ID", "KIND", "STATE", "WHEN", "REPEATS", "WHOSE", "WHAT"], rows, "No plans.")


@app.callback(invoke_without_command=True)
def plans(context: typer.Context, user: UserId = OWNER, store: Store = None, as_json: Json = False) -> None:
    """List events, goals and reminders, or change them."""
    if stands_alone(context):
        list_plans(None, None, user, store, as_json)


@app.command("list")
def list_plans(
    kind: Kind = None, state: State = None, user: UserId = OWNER, store: Store = None, as_json: Json = False
) -> None:
    """List them by date."""
    with open_user(store, user) as person:
        found = person.plans.all(kind=kind, state=state)
    report(found, _table(found), as_json)


@app.command()
def add(
    text: Annotated[str, typer.Argument(help="What it is.")],
    when: When = None,
    kind: Annotated[PlanKind, typer.Option(case_sensitive=False, help="A reminder needs --when.")] = PlanKind.EVENT,
    whose: Annotated[str | None, typer.Option(metavar="ID", help="Someone from `zhiji people`.")] = None,
    user: UserId = OWNER,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Add an event, a goal or a reminder."""
    with open_user(store, user) as person:
        added = person.plans.add(text, when, kind=kind, person_id=whose)
    report(added, _table([added]), as_json)


@app.command()
def edit(
    plan_id: PlanId,
    text: Annotated[str | None, typer.Option(help="What it is.")] = None,
    when: When = None,
    state: State = None,
    user: UserId = OWNER,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Rename, move, call off or finish one."""
    with open_user(store, user) as person:
        edited = person.plans.edit(plan_id, text=text, when=when, state=state)
    report(edited, _table([edited]), as_json)


@app.command()
def delete(plan_id: PlanId, user: UserId = OWNER, store: Store = None, as_json: Json = False) -> None:
    """Erase one with its history."""
    with open_user(store, user) as person:
        person.plans.delete(plan_id)
    report({"deleted": plan_id}, "Deleted.", as_json)


@app.command()
def calendar(user: UserId = OWNER, store: Store = None) -> None:
    """Print them as an iCalendar file."""
    with open_user(store, user) as person:
        typer.echo(person.plans.calendar().encode(), nl=False)  # As bytes, so that its line ends stay as they are.
