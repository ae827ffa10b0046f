"""Consent, pausing, forgetting and export."""

from typing import Any, Literal

from pydantic import Field

from zhiji.server.auth import Me
from zhiji.server.rest.common import Body, Success, api_router
from zhiji.types import Control, Forgotten, Reread, Standing

router = api_router("controls")


class Consent(Body):
    given: bool


class Subject(Body):
    about: str
    similar: bool = Field(False, description="Also erase what only resembles it.")
    preview: bool = Field(False, description="Only say what would be erased.")
    only: list[str] | None = Field(None, description="The ids of those of a preview's `items` that are to go.")


class Verdict(Body):
    session: str
    about: Literal["forget", "pause", "erase"]
    yes: bool


class Rereading(Body):
    with_model: bool = Field(False, description="Also send the chat model every message that it has not read.")


@router.get("/standing")
def get_standing(me: Me) -> Standing:
    """Whether Zhiji is learning about the person, and on what terms."""
    return me.standing()


@router.put("/consent")
def set_consent(me: Me, body: Consent) -> Standing:
    """The person's answer to whether they may be remembered."""
    me.consent(body.given)
    return me.standing()


@router.post("/pause")
def pause(me: Me) -> Standing:
    """Stops learning. What is known is still used."""
    me.pause()
    return me.standing()


@router.post("/resume")
def resume(me: Me) -> Standing:
    """Starts learning again."""
    me.resume()
    return me.standing()


@router.post("/forget")
def forget(me: Me, body: Subject) -> Forgotten:
    """Erases what concerns a subject, and says what that was."""
    return me.forget(**dict(body))


@router.post("/answer")
def answer_question(me: Me, body: Verdict) -> list[Control]:
    """Answers the question in the latest brief's `controls`, and says what came of it."""
    return me.answer(**dict(body))


@router.post("/erase")
def erase(me: Me) -> Success:
    """Erases everything about the person. Their keys to this server go on working."""
    me.erase()
    return Success()


@router.get("/export")
def export(me: Me) -> dict[str, Any]:
    """All that is stored about the person."""
    return me.export()


@router.post("/reindex")
def reindex(me: Me) -> Success:
    """Finishes the person's queued encoding now."""
    me.reindex()
    return Success()


@router.post("/reread")
def reread(me: Me, body: Rereading | None = None) -> Reread:
    """Reads the stored messages again. What the person added, confirmed, rejected or hid stays."""
    return me.reread(with_model=body is not None and body.with_model)


@router.get("/reread/estimate")
def estimate_reread(me: Me) -> dict[str, int]:
    """About how many `tokens` it would cost with the chat model."""
    return {"tokens": me.reread_tokens()}
