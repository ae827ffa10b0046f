"""Family and contacts."""

from typing import Annotated

from fastapi import Query

from zhiji.server.auth import Me
from zhiji.server.rest.common import Page, Paging, Success, Timed, api_router
from zhiji.types import Birthday, Person

router = api_router("people")


class PersonDetails(Timed):
    """Null leaves a detail as it is, and "" clears it. Notes, interactions and measurements add to the old."""

    name: str | None = None
    relationship: str | None = None
    importance: int | None = None
    birthday: str | None = None
    gender: str | None = None
    phone: str | None = None
    email: str | None = None
    height: str | None = None
    weight: str | None = None
    note: str | None = None
    health_note: str | None = None
    interaction: str | None = None


@router.get("/people")
def list_people(me: Me, paging: Paging) -> Page[Person]:
    """The most important first."""
    return paging.of(me.people.all())


@router.post("/people")
def add_person(me: Me, body: PersonDetails) -> Person:
    """Someone already known by this name, or as this one relative, is updated instead."""
    return me.people.add(**dict(body))


@router.get("/people/{id}")
def get_person(me: Me, id: str) -> Person:
    """With their notes and growth measurements."""
    return me.people.get(id)


@router.patch("/people/{id}")
def edit_person(me: Me, id: str, body: PersonDetails) -> Person:
    """Changes the details that are given."""
    return me.people.edit(id, **dict(body))


@router.delete("/people/{id}")
def delete_person(me: Me, id: str) -> Success:
    """Erases them and their facts."""
    me.people.delete(id)
    return Success()


@router.get("/birthdays")
def list_birthdays(me: Me, paging: Paging, days: Annotated[int, Query(ge=0)] = 30) -> Page[Birthday]:
    """Those within `days`, soonest first. `person` is null for the user's own."""
    return paging.of(me.people.birthdays(days))
