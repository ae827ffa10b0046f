"""`zhiji people`."""

from collections.abc import Sequence
from typing import Annotated, Any

import typer

from zhiji.cli.options import OWNER, Json, Store, UserId, open_user, stands_alone
from zhiji.cli.output import report, table
from zhiji.errors import InvalidInputError
from zhiji.types import Measurement, Person

app = typer.Typer(name="people")

PersonId = Annotated[str, typer.Argument(metavar="ID", help="As `zhiji people` lists it.")]
Relationship = Annotated[str | None, typer.Option(help="Such as daughter or 同事.")]
Importance = Annotated[int | None, typer.Option(help="From 1; higher is closer.")]
Details = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="DETAIL=VALUE", help="Such as birthday=03-15, phone=, note= or height=. Repeatable."),
]


def _table(people: Sequence[Person]) -> str:
    rows = [(p.id, p.name, p.relationship, p.birthday, "; ".join((*p.notes, *p.health_notes))) for p in people]
    return table(["ID", "NAME", "RELATIONSHIP", "BIRTHDAY", "NOTES"], rows, "Nobody yet.")


def _growth_table(measured: Sequence[Measurement]) -> str:
    rows = [(one.id, one.at.date(), one.attribute, one.value) for one in measured]
    return table(["ID", "DATE", "WHAT", "VALUE"], rows, "No measurements.")


def _details(pairs: list[str] | None) -> dict[str, Any]:
    from zhiji.people.calls import DETAILS

    details = {}
    for name, equals, value in (pair.partition("=") for pair in pairs or ()):
        if not equals or name not in DETAILS:
            raise InvalidInputError(f"--set takes DETAIL=VALUE, and the details are {', '.join(DETAILS)}.")
        details[name] = value
    return details


@app.callback(invoke_without_command=True)
def people(context: typer.Context, user: UserId = OWNER, store: Store = None, as_json: Json = False) -> None:
    """List family and contacts, or change them."""
    if stands_alone(context):
        list_people(user, store, as_json)


@app.command("list")
def list_people(user: UserId = OWNER, store: Store = None, as_json: Json = False) -> None:
    """List everyone, the most important first."""
    with open_user(store, user) as person:
        everyone = person.people.all()
    report(everyone, _table(everyone), as_json)


@app.command()
def add(
    name: Annotated[str | None, typer.Argument(help="Their name, if it is known.")] = None,
    relationship: Relationship = None,
    importance: Importance = None,
    details: Details = None,
    user: UserId = OWNER,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Add someone."""
    with open_user(store, user) as person:
        added = person.people.add(name, relationship, importance=importance, **_details(details))
    report(added, _table([added]), as_json)


@app.command()
def edit(
    person_id: PersonId,
    name: Annotated[str | None, typer.Option(help="Their name.")] = None,
    relationship: Relationship = None,
    importance: Importance = None,
    details: Details = None,
    user: UserId = OWNER,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Change someone's details. An empty value clears one."""
    with open_user(store, user) as person:
        edited = person.people.edit(
            person_id, name=name, relationship=relationship, importance=importance, **_details(details)
        )
    report(edited, _table([edited]), as_json)


@app.command()
def delete(person_id: PersonId, user: UserId = OWNER, store: Store = None, as_json: Json = False) -> None:
    """Erase someone and the facts about them."""
    with open_user(store, user) as person:
        person.people.delete(person_id)
    report({"deleted": person_id}, "Deleted.", as_json)


@app.command()
def merge(
    person_id: PersonId,
    into: Annotated[str, typer.Argument(metavar="INTO", help="The id of the one whose name and relationship stay.")],
    user: UserId = OWNER,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Make two people one."""
    with open_user(store, user) as person:
        merged = person.people.merge(person_id, into)
    report(merged, _table([merged]), as_json)


@app.command()
def split(
    person_id: PersonId,
    facts: Annotated[list[str] | None, typer.Option("--fact", help="The id of a fact to move. Repeatable.")] = None,
    name: Annotated[str | None, typer.Option(help="The other's name, if it is not the same.")] = None,
    relationship: Relationship = None,
    user: UserId = OWNER,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Make one person two."""
    with open_user(store, user) as person:
        other = person.people.split(person_id, facts or (), name=name, relationship=relationship)
    report(other, _table([other]), as_json)


@app.command()
def growth(person_id: PersonId, user: UserId = OWNER, store: Store = None, as_json: Json = False) -> None:
    """List someone's heights and weights."""
    with open_user(store, user) as person:
        measured = person.people.get(person_id).growth
    report(measured, _growth_table(measured), as_json)


@app.command()
def correct(
    measurement_id: Annotated[str, typer.Argument(metavar="ID", help="As `zhiji people growth` lists it.")],
    value: Annotated[str, typer.Argument(help="The right value. An empty one removes the measurement.")],
    user: UserId = OWNER,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """Correct or remove a height or a weight."""
    with open_user(store, user) as person:
        measured = person.people.correct(measurement_id, value or None).growth
    report(measured, _growth_table(measured), as_json)


@app.command()
def birthdays(
    days: Annotated[int, typer.Option(min=0, help="How far ahead to look.")] = 30,
    user: UserId = OWNER,
    store: Store = None,
    as_json: Json = False,
) -> None:
    """List the coming birthdays."""
    with open_user(store, user) as person:
        coming = person.people.birthdays(days)
    rows = [(day.on, (day.person.name or day.person.relationship) if day.person else "you") for day in coming]
    report(coming, table(["DATE", "WHO"], rows, f"No birthday within {days} days."), as_json)
