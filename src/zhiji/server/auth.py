"""Who is calling. A route takes `Me` for the person, or depends on `require_operator`."""

from dataclasses import dataclass
from typing import Annotated
from urllib.parse import unquote_to_bytes

from fastapi import Depends, Request
from fastapi.security import HTTPBearer
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException

from zhiji.client import Zhiji
from zhiji.errors import InvalidInputError, StoreError
from zhiji.storage.records import ApiKey
from zhiji.storage.rooms import space_named
from zhiji.text.inputs import checked_id
from zhiji.types import OWNER
from zhiji.user import User

USER_HEADER = "X-Zhiji-User"
SPACE_HEADER = "X-Zhiji-Space"
FORWARDED_HEADER = "X-OpenWebUI-User-Id"


@dataclass(frozen=True, slots=True)
class Caller:
    """`user_id` is None when an application key names nobody."""

    key: ApiKey
    user_id: str | None
    space: str


def identify(z: Zhiji, headers: Headers) -> Caller:
    """It reads the store, so call it in a thread."""
    keys = z.keys
    scheme, _, bearer = headers.get("authorization", "").partition(" ")
    secret = (bearer if scheme.lower() == "bearer" else headers.get("x-api-key", "")).strip()
    try:
        key = keys.find(secret)
    except StoreError:  # Its message names the database, and this caller could be anyone.
        raise StoreError("The store cannot be read, so keys cannot be checked. Try again shortly.") from None
    if key is None:
        cause = "This key is unknown, revoked or expired." if secret else "Send a key as `Authorization: Bearer KEY`."
        raise HTTPException(401, f"{cause} `zhiji keys create` makes one.", {"WWW-Authenticate": "Bearer"})
    named, forwarded = header_id(headers, USER_HEADER), header_id(headers, FORWARDED_HEADER)
    asked = header_id(headers, SPACE_HEADER)
    space = key.space if asked is None else space_named(asked)
    if key.space not in ("", space):
        raise HTTPException(403, f"This key works in one space only, and {SPACE_HEADER} names another.")
    if key.user is None:
        return Caller(key, named_by_application(named or forwarded), space)
    if named not in (None, key.user) or (forwarded and not keys.admits(key, forwarded)):
        raise HTTPException(
            403,
            "This is one person's key, but the client sent a second person's id with it. A client that several "
            "people share needs an application key: `zhiji keys create --app`.",
        )
    return Caller(key, key.user, space)


def named_by_application(user_id: str | None) -> str | None:
    if user_id == OWNER:  # Or whoever picked that name in the application would read the operator's memory.
        raise HTTPException(403, f"The id {OWNER!r} is kept for the owner's personal key. Name this person otherwise.")
    return user_id


def header_id(headers: Headers, name: str) -> str | None:
    """UTF-8, raw or percent-encoded. Whatever could stand for more than one person is refused, never repaired."""
    if (value := headers.get(name)) is None:
        return None
    if is_placeholder(value):
        raise InvalidInputError(f"{name} holds a placeholder that the client did not fill in.")
    try:
        return checked_id(unquote_to_bytes(value.encode("latin-1")).decode(), f"id in {name}")
    except UnicodeError:
        raise InvalidInputError(f"{name} must be UTF-8, raw or percent-encoded.") from None


def is_placeholder(value: str) -> bool:
    return value.startswith("{{") and value.endswith("}}")


class _Bearer(HTTPBearer):
    """Also tells OpenAPI how keys are sent."""

    async def __call__(self, request: Request) -> Caller:  # type: ignore[override]
        return await run_in_threadpool(identify, request.app.state.z, request.headers)


async def _zhiji(request: Request) -> Zhiji:
    z: Zhiji = request.app.state.z
    return z


authenticate = _Bearer(scheme_name="key", description=f"With an application key, name the person in `{USER_HEADER}`.")
Authenticated = Annotated[Caller, Depends(authenticate)]
Z = Annotated[Zhiji, Depends(_zhiji)]


async def _person(request: Request, z: Z, caller: Authenticated) -> User:
    if caller.user_id is None:
        raise InvalidInputError(f"An application key must name the person, in the {USER_HEADER} header.")
    await request.app.state.pending.settled(caller.user_id)
    return z.user(caller.user_id, space=caller.space)


Me = Annotated[User, Depends(_person)]


async def require_operator(caller: Authenticated) -> None:
    if not caller.key.is_operator:
        raise HTTPException(403, "Only the owner's personal key may do this.")
