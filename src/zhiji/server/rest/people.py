"""Family and contacts."""

from typing import Annotated

from fastapi import Query
from pydantic import Field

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


class Merging(Timed):
    into: str


class Splitting(Timed):
    facts: list[str] = Field([], description="The ids of the facts that are about the other person.")
    name: str | None = None
    relationship: str | None = None


class Correction(Timed):
    value: str


@router.get("/people")
def list_people(me: Me, paging: Paging) -> Page[Person]:
    """The most important first."""
    return paging.of(me.people.all())


@router.post("/people")
def add_person(me: Me, body: PersonDetails) -> Person:
    """Someone already known by this name, or as this one relative, is updated, unless a detail differs."""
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


@router.post("/people/{id}/merge")
def merge_people(me: Me, id: str, body: Merging) -> Person:
    """They are one person. `into` keeps its name and relationship, and gets this one's facts and names."""
    return me.people.merge(id, **dict(body))


@router.post("/people/{id}/split")
def split_person(me: Me, id: str, body: Splitting) -> Person:
    """They are two people. Returns the new one, who has the same name unless another is given."""
    return me.people.split(id, **dict(body))


@router.patch("/measurements/{id}")
def correct_measurement(me: Me, id: str, body: Correction) -> Person:
    """Gives a height or a weight of a person's `growth` another value, on the same date."""
    return me.people.correct(id, body.value)


@router.delete("/measurements/{id}")
def remove_measurement(me: Me, id: str) -> Person:
    """The latest of the others becomes the current one."""
    return me.people.correct(id, None)


@router.get("/birthdays")
def list_birthdays(me: Me, paging: Paging, days: Annotated[int, Query(ge=0)] = 30) -> Page[Birthday]:
    """Those within `days`, soonest first. `person` is null for the user's own."""
    return paging.of(me.people.birthdays(days))
