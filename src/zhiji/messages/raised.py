"""What the assistant has raised with a person, and what became of it."""

import zlib
from dataclasses import dataclass
from datetime import datetime

from zhiji.storage.records import Awaited, Purpose, Raised, Rapport
from zhiji.storage.shard import Shard

_LATEST = "latest"
_KEPT_WORDINGS = 12


@dataclass(frozen=True, slots=True)
class Opening:
    """Something to raise. `text` can be sent as it stands; `hint` is an inference rule's advice to the model."""

    purpose: Purpose
    key: str
    text: str
    why: str
    fact_id: str | None = None
    hint: str | None = None
    wording: int = 0
    style: str | None = None
    angle: str | None = None


def wording_id(template: str) -> int:
    return zlib.crc32(template.encode())


def raised(shard: Shard, purpose: Purpose, key: str) -> Raised:
    record_id = shard.fingerprint(f"{purpose} {key}")
    return shard.table(Raised).get(record_id) or Raised(id=record_id, purpose=purpose)


def awaited(shard: Shard) -> Awaited | None:
    return shard.table(Awaited).get(_LATEST)


def note_offered(shard: Shard, opening: Opening, at: datetime, session: str) -> Awaited:
    shard.update(raised(shard, opening.purpose, opening.key), offered_at=at, fact_id=opening.fact_id)
    return shard.put(
        Awaited(
            id=_LATEST,
            purpose=opening.purpose,
            key=opening.key,
            at=at,
            session=session,
            fact_id=opening.fact_id,
            wording=opening.wording,
            style=opening.style,
            angle=opening.angle,
        )
    )


def note_asked(shard: Shard, offer: Awaited, message_id: str, at: datetime) -> None:
    record = raised(shard, offer.purpose, offer.key)
    if offer.message_id is None:  # A regenerated reply asks the same question, not a second one.
        wordings = (*record.wordings, offer.wording)[-_KEPT_WORDINGS:]
        shard.update(record, asked_at=at, times=record.times + 1, wordings=wordings)
    shard.update(offer, message_id=message_id, at=at)
    shard.update(shard.state(Rapport), asked_at=at)


def freshest(templates: list[str], record: Raised) -> str:
    """The first wording that they have not had, or else the one that they had longest ago."""
    last_used = {wording: place for place, wording in enumerate(record.wordings)}
    return min(templates, key=lambda template: last_used.get(wording_id(template), -1))
