"""Ratings of replies, and what they say about each template version."""

from typing import Annotated

from fastapi import Depends, Query
from pydantic import Field

from zhiji.evaluation.usage import Examples, VariantReport, best_and_worst, compare_variants
from zhiji.messages.ratings import Rating
from zhiji.server.auth import Me, Z, require_operator
from zhiji.server.rest.common import MAX_PAGE, Page, Paging, Success, Timed, api_router

router = api_router("ratings")

Score = Annotated[int | None, Field(ge=1, le=5, strict=True)]


class Scores(Timed):
    overall: Score = None
    empathy: Score = None
    comfort: Score = None
    personalisation: Score = None
    naturalness: Score = None


@router.put("/messages/{id}/rating")
def rate_reply(me: Me, id: str, body: Scores) -> Rating:
    """Rates a reply. Scores that are left out keep their earlier value."""
    return me.ratings.rate(id, **body.model_dump())


@router.delete("/messages/{id}/rating")
def remove_rating(me: Me, id: str) -> Success:
    """Takes a rating back."""
    me.ratings.remove(id)
    return Success()


@router.get("/ratings")
def list_ratings(me: Me, paging: Paging) -> Page[Rating]:
    """Oldest reply first."""
    return paging.of(me.ratings.list())


@router.get("/ratings/examples")
def list_examples(me: Me, count: Annotated[int, Query(ge=1, le=MAX_PAGE)] = 10) -> Examples:
    """The replies that this person rated best and worst."""
    return best_and_worst([me], count)


@router.get("/ratings/report", dependencies=[Depends(require_operator)])
def compare_templates(z: Z) -> dict[str, VariantReport]:
    """Compares template versions over everyone. It holds figures, and nobody's words."""
    return compare_variants(map(z.user, z.users()))
