"""A person's spaces. The X-Zhiji-Space header chooses the one that any route works in."""

from zhiji.server.auth import Me
from zhiji.server.rest.common import Page, Paging, Success, Timed, api_router
from zhiji.types import Fact, Space

router = api_router("spaces")


class SpaceDetails(Timed):
    persona: str | None = None


class Sharing(Timed):
    shared: bool = True


@router.get("/spaces")
def list_spaces(me: Me, paging: Paging) -> Page[Space]:
    """The default space, and then the others by name."""
    return paging.of(me.spaces.all())


@router.put("/spaces/{name}")
def set_space(me: Me, name: str, body: SpaceDetails) -> Space:
    """Makes the space if it is new. An empty persona leaves that to the server's setting."""
    return me.in_space(name).spaces.set_persona(body.persona)


@router.delete("/spaces/{name}")
def delete_space(me: Me, name: str) -> Success:
    """Erases what is stored in it, and its groups. What it shares with the other spaces stays."""
    me.spaces.delete(name)
    return Success()


@router.put("/memory/facts/{id}/shared")
def share_fact(me: Me, id: str, body: Sharing) -> Fact:
    """Lets every space know a fact, or keeps it to the one that it came from again."""
    return me.profile.share(id, body.shared)
