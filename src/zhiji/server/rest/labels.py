"""What to call attributes and relationships in front of people."""

from dataclasses import dataclass

from zhiji.server.auth import Z
from zhiji.server.rest.common import api_router
from zhiji.text.attributes import attributes, relationships

router = api_router("labels")


@dataclass
class Label:
    en: str
    zh: str


@dataclass
class Labels:
    attributes: dict[str, Label]
    relationships: dict[str, Label]


@router.get("/labels")
def list_labels(z: Z) -> Labels:
    """The name of each attribute and relationship in each language, the operator's own included."""
    resources = z.resources
    return Labels(
        {name: Label(attribute.en, attribute.zh) for name, attribute in attributes(resources).items()},
        {name: Label(kind.en[0], kind.zh[0]) for name, kind in relationships(resources).items()},
    )
