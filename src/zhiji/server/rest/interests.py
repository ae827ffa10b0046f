"""Interests, suggestions, and how complete the profile is."""

from datetime import date
from typing import Annotated

from fastapi import Query

from zhiji.server.auth import Me
from zhiji.server.rest.common import Page, Paging, Success, Timed, api_router
from zhiji.types import Completeness, FreshItem, Interest, Suggestion

router = api_router("interests")


class Topic(Timed):
    topic: str


class Scored(Topic):
    score: float = 0.8
    category: str | None = None


class Rest(Topic):
    until: date | None = None


class Items(Timed):
    items: list[FreshItem]


@router.get("/interests")
def list_interests(me: Me, paging: Paging) -> Page[Interest]:
    """Best first, with banned and resting topics among them."""
    return paging.of(me.interests.all())


@router.post("/interests")
def set_interest(me: Me, body: Scored) -> Interest:
    """Adds an interest or sets its score."""
    return me.interests.set(**dict(body))


@router.post("/interests/ban")
def ban_topic(me: Me, body: Topic) -> Interest:
    """It is never raised again."""
    return me.interests.ban(**dict(body))


@router.post("/interests/rest")
def rest_topic(me: Me, body: Rest) -> Interest:
    """It is not suggested before `until`, by default for 90 days."""
    return me.interests.rest(**dict(body))


@router.post("/interests/allow")
def allow_topic(me: Me, body: Topic) -> Interest:
    """Lifts a ban or a rest."""
    return me.interests.allow(**dict(body))


@router.post("/interests/remove")
def remove_interest(me: Me, body: Topic) -> Success:
    """Only what they say afterwards can bring it back. Facts, a ban and a rest stay."""
    me.interests.remove(**dict(body))
    return Success()


@router.post("/interests/items")
def supply_items(me: Me, body: Items) -> Success:
    """Fresh things that an opener may cite, for a week. Their URLs are never fetched."""
    me.interests.supply(body.items, at=body.at)
    return Success()


@router.get("/suggestions")
def suggest_topics(me: Me, count: Annotated[int, Query(ge=1)] = 1) -> list[Suggestion]:
    """Openers on different topics. Nothing is stored."""
    return me.interests.suggest(count)


@router.get("/completeness")
def get_completeness(me: Me) -> Completeness:
    """How much of onboarding is known, and where each step stands."""
    return me.completeness()
