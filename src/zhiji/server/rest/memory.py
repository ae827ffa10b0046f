"""Facts and preferences."""

from typing import Annotated

from fastapi import Path, Query
from pydantic import AwareDatetime, Field

from zhiji.server.auth import Me
from zhiji.server.rest.common import Body, Paging, Success, Timed, api_router
from zhiji.text.spelling import fold
from zhiji.types import Fact, Kind, Source

router = api_router("memory", "/memory")


class PreferenceValue(Body):
    value: str | None = Field(description="Empty or null clears it.", examples=["concise", "中文"])


class NewFact(Timed):
    text: str = Field(examples=["I'm allergic to peanuts"])
    source: str | None = Field(None, description=f"One of {', '.join(Source)}; manual by default.")
    confidence: float | None = None


class NewValue(Timed):
    value: str


class AttributeValue(NewValue):
    person_id: str | None = None


class FactChange(Timed):
    value: str | None = None
    private: bool | None = None


class Undo(Body):
    message_id: str


class Preferences(Success):
    preferences: dict[str, str]


class OneFact(Success):
    fact: Fact


class Facts(Success):
    facts: list[Fact]


class AddedFacts(Facts):
    fact: Fact | None = Field(description="The first of `facts`; null when the sentence only ended a fact.")


class FactPage(Facts):
    total: int
    next_offset: int | None


@router.get("/preferences")
def get_preferences(me: Me) -> Preferences:
    """Those that are set."""
    return Preferences(preferences=me.preferences())


@router.put("/preferences/{type}")
def set_preference(me: Me, name: Annotated[str, Path(alias="type")], body: PreferenceValue) -> Preferences:
    """`type` is language, verbosity (or style), tone or opening."""
    return Preferences(preferences=me.set_preference(name, body.value))


@router.get("/facts")
def list_facts(
    me: Me,
    paging: Paging,
    kind: Kind | None = None,
    q: Annotated[str, Query(description="Keeps facts whose subject, attribute, value or quote holds this.")] = "",
    at: AwareDatetime | None = None,
) -> FactPage:
    """Current facts, oldest first."""
    facts = [fact for fact in me.facts(at=at) if kind in (None, fact.kind)]
    if wanted := fold(q).strip():
        facts = [f for f in facts if wanted in fold(f"{f.subject}\n{f.attribute}\n{f.value}\n{f.quote}")]
    page = paging.of(facts)
    return FactPage(facts=page.items, total=page.total, next_offset=page.next_offset)


@router.post("/facts")
def add_fact(me: Me, body: NewFact) -> AddedFacts:
    """Stores the facts in a sentence, or the sentence whole when no typed fact is found in it."""
    facts = me.profile.add(body.text, source=body.source or Source.MANUAL, confidence=body.confidence, at=body.at)
    return AddedFacts(fact=facts[0] if facts else None, facts=facts)


@router.put("/attributes/{attribute}")
def set_attribute(me: Me, attribute: str, body: AttributeValue) -> OneFact:
    """Stores a value for an attribute such as `timezone` or `allergy`."""
    return OneFact(fact=me.profile.set(attribute, body.value, person_id=body.person_id, at=body.at))


@router.get("/facts/{id}")
def get_fact(me: Me, id: str) -> OneFact:
    """One fact, current or replaced."""
    return OneFact(fact=me.profile.get(id))


@router.patch("/facts/{id}")
def change_fact(me: Me, id: str, body: FactChange) -> OneFact:
    """A new `value` makes a new fact, with a new id, that replaces this one. A `private` fact reaches no model."""
    fact = me.profile.get(id) if body.value is None else me.profile.edit(id, body.value, at=body.at)
    return OneFact(fact=fact if body.private is None else me.profile.set_private(fact.id, body.private))


@router.delete("/facts/{id}")
def delete_fact(me: Me, id: str) -> OneFact:
    """Erases the fact, cuts its quote out of the stored messages, and returns it for the last time."""
    fact = me.profile.get(id)
    me.profile.delete(id)
    return OneFact(fact=fact)


@router.post("/facts/{id}/confirm")
def confirm_fact(me: Me, id: str) -> OneFact:
    """The guess is right."""
    return OneFact(fact=me.profile.confirm(id))


@router.post("/facts/{id}/reject")
def reject_fact(me: Me, id: str) -> Success:
    """It was never true, and what it replaced holds again."""
    me.profile.reject(id)
    return Success()


@router.post("/facts/{id}/undo")
def undo_fact(me: Me, id: str, body: Undo) -> Success:
    """Takes back what one message added to it."""
    me.profile.undo(id, body.message_id)
    return Success()


@router.get("/facts/{id}/history")
def fact_history(me: Me, id: str) -> Facts:
    """The fact with those that it replaced and those that replaced it, oldest first."""
    return Facts(facts=me.profile.history(id))
