"""What to call attributes, relationships and topics in front of people."""

from dataclasses import dataclass

from zhiji.interests.bank import topic_bank
from zhiji.server.auth import Z
from zhiji.server.page import in_traditional
from zhiji.server.rest.common import api_router
from zhiji.storage.records import ALWAYS_SHARED
from zhiji.text.attributes import attributes, relationships

router = api_router("labels")


@dataclass
class Label:
    en: str
    zh: str
    zh_hant: str

    @classmethod
    def of(cls, en: str, zh: str) -> "Label":
        return cls(en, zh, in_traditional(zh))


@dataclass
class Labels:
    attributes: dict[str, Label]
    relationships: dict[str, Label]
    topics: dict[str, Label]
    always_shared: tuple[str, ...] = ALWAYS_SHARED  # the attributes that every space knows


@router.get("/labels")
def list_labels(z: Z) -> Labels:
    """The name of each attribute, relationship and topic in each language, the operator's own included."""
    resources = z.resources
    bank = topic_bank(resources)
    topics = {key: (bank.topic(key, "en"), bank.topic(key, "zh")) for key in bank.categories}
    return Labels(
        {name: Label.of(attribute.en, attribute.zh) for name, attribute in attributes(resources).items()},
        {name: Label.of(kind.en[0], kind.zh[0]) for name, kind in relationships(resources).items()},
        {key: Label.of(en.name, zh.name) for key, (en, zh) in topics.items() if en and zh},
    )
