"""Who the caller is, and what belongs to the installation instead of to one person."""

from dataclasses import dataclass

from fastapi import Depends
from pydantic import Field, HttpUrl, ValidationError
from starlette.exceptions import HTTPException

from zhiji.client import Zhiji
from zhiji.errors import ChatModelError, InvalidInputError
from zhiji.models.chat import ChatModel
from zhiji.server.auth import Authenticated, Z, require_operator
from zhiji.server.rest.common import Body, Page, Paging, api_router
from zhiji.settings import checked_url
from zhiji.storage.records import KeyKind
from zhiji.text.inputs import optional_id
from zhiji.types import OWNER, Standing

router = api_router("installation")

_OPERATOR_ONLY = [Depends(require_operator)]


@dataclass
class Identity:
    """`user` and `standing` are null when an application key names nobody. Only the operator is told `store`.

    `space` is the one that the request works in, and `space_fixed` says that the key works in no other.
    """

    user: str | None
    key_kind: KeyKind
    operator: bool
    model_connected: bool
    store_writable: bool
    standing: Standing | None
    store: str | None
    space: str | None
    space_fixed: bool


@dataclass
class ModelSettings:
    """`fixed` says that the model comes from the server's settings, and cannot be changed here."""

    url: str | None
    name: str | None
    has_key: bool
    fixed: bool


@dataclass
class ModelTest:
    ok: bool
    error: str | None = None
    reason: str | None = None


class NewModel(Body):
    url: str = Field(max_length=2000, description="An OpenAI-compatible base URL.")
    name: str | None = None
    key: str | None = Field(
        None, pattern=r"^\s*[!-~]*\s*$", description='Null keeps the saved key if `url` is unchanged; "" removes it.'
    )


@router.get("/me")
def who_am_i(z: Z, caller: Authenticated) -> Identity:
    """Whom the key stands for, and what it may do."""
    me = z.user(caller.user_id, space=caller.space) if caller.user_id else None
    return Identity(
        user=caller.user_id,
        key_kind=caller.key.kind,
        operator=caller.key.is_operator,
        model_connected=z.chat_model() is not None,
        store_writable=z.is_writable(),
        standing=me.standing() if me else None,
        store=z.location if caller.key.is_operator else None,
        space=me.spaces.current().name if me else None,
        space_fixed=bool(caller.key.space),
    )


@router.get("/users")
def list_users(z: Z, caller: Authenticated, paging: Paging) -> Page[str]:
    """The ids that an application key can name. No personal key may list them."""
    if caller.key.user is not None:
        raise HTTPException(403, "Only an application key may list people.")
    return paging.of([user_id for user_id in z.users() if user_id != OWNER])


@router.get("/model", dependencies=_OPERATOR_ONLY)
def get_model(z: Z) -> ModelSettings:
    """The chat model. Its key is never returned."""
    model = z.chat_model()
    if model is None:
        return ModelSettings(None, None, has_key=False, fixed=False)
    return ModelSettings(model.url, model.name, has_key=bool(model.key), fixed=bool(z.settings.upstream))


@router.put("/model", dependencies=_OPERATOR_ONLY)
def connect_model(z: Z, body: NewModel) -> ModelSettings:
    """Saves the chat model, encrypted, for everyone on this server."""
    model = _proposed(z, body)
    z.connect_model(model.url, model.name, model.key)
    return get_model(z)


@router.delete("/model", dependencies=_OPERATOR_ONLY)
def disconnect_model(z: Z) -> ModelSettings:
    """Memory goes on working without one."""
    z.connect_model(None)
    return get_model(z)


@router.post("/model/test", dependencies=_OPERATOR_ONLY)
def test_model(z: Z, body: NewModel | None = None) -> ModelTest:
    """Asks a model for the start of a reply: the one in the body, which is not saved, or else the connected one."""
    try:
        (_proposed(z, body) if body else z.require_model()).probe()
    except ChatModelError as error:
        return ModelTest(ok=False, error=str(error), reason=error.reason)
    return ModelTest(ok=True)


def _proposed(z: Zhiji, body: NewModel) -> ChatModel:
    """The saved key goes only to the URL that it was saved for."""
    url, saved = checked_url(body.url), z.chat_model()
    try:
        parsed = HttpUrl(url)
    except ValidationError as error:
        raise InvalidInputError(f"The URL is malformed. {error.errors()[0]['msg']}.") from None
    if parsed.username or parsed.password or parsed.query:
        raise InvalidInputError("A base URL holds no password and no query. Give the key as `key`.")
    kept = saved.key if saved and saved.url == url else None
    name = optional_id((body.name or "").strip(), "model name")
    return ChatModel(url, name, kept if body.key is None else body.key.strip() or None)
