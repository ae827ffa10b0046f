"""The few things worth asking a new person, and when each may be asked."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cache
from itertools import islice, pairwise

from zhiji.messages.raised import Opening, raised
from zhiji.messages.scene import Scene
from zhiji.messages.wording import worded, wordings
from zhiji.reader.moments import SCANNED_CHARACTERS
from zhiji.resources import Resources
from zhiji.storage.fact_index import FactIndex
from zhiji.storage.records import Purpose, StoredPerson
from zhiji.storage.shard import Shard
from zhiji.storage.timeline import CONVERSATION_GAP, Timeline
from zhiji.text.attributes import words_for
from zhiji.text.patterns import found, phrasebooks
from zhiji.text.spelling import fold, mentions
from zhiji.types import Completeness, Role, StepStatus

_MOST_ASKS = 2
_BEFORE_ASKING_AGAIN = timedelta(days=5)
_AFTERTHOUGHT = timedelta(days=1)
_COUNTED_MESSAGES = 200


@dataclass(frozen=True, slots=True)
class Step:
    """See data/onboarding/steps.toml."""

    attributes: list[str] = field(default_factory=list)
    people: int = 0
    conversations: int = 0
    days: int = 0
    tools: list[str] = field(default_factory=list)
    relatives: list[str] = field(default_factory=list)
    near: bool = False
    may_be_none: bool = False


@cache
def steps(resources: Resources) -> dict[str, Step]:
    return resources.load("onboarding/steps.toml", dict[str, Step])


def asks_for(resources: Resources, name: str, question: str) -> bool:
    """Whether a folded question asks for the step, or the attribute, of that name."""
    return found(phrasebooks(resources, "onboarding/signs"), f"asks_{name}", question)


def has_sign(resources: Resources, name: str) -> bool:
    return any(f"asks_{name}" in book.names() for book in phrasebooks(resources, "onboarding/signs"))


def note_tool(resources: Resources, shard: Shard, kind: str | None, at: datetime) -> None:
    for name, step in steps(resources).items():
        if kind in step.tools and not (record := raised(shard, Purpose.STEP, name)).cued_at:
            shard.update(record, cued_at=at)


def note_talk(scene: Scene, folded: str) -> None:
    books = phrasebooks(scene.resources, "onboarding/signs")
    for name, step in steps(scene.resources).items():
        if step.near and found(books, f"near_{name}", folded[:SCANNED_CHARACTERS]):
            scene.shard.update(raised(scene.shard, Purpose.STEP, name), cued_at=scene.at)


def settled(scene: Scene, name: str) -> StepStatus | None:
    """Its status, if it is never to be asked again. A question that was passed over twice counts as declined."""
    if _is_known(scene.shard, steps(scene.resources)[name]):
        return StepStatus.KNOWN
    record = raised(scene.shard, Purpose.STEP, name)
    if record.answers:
        return StepStatus.KNOWN
    if record.replied and not record.declined:
        return StepStatus.ASKED
    return StepStatus.DECLINED if record.declined or record.times >= _MOST_ASKS else None


def status_of(scene: Scene, name: str) -> StepStatus:
    if status := settled(scene, name):
        return status
    record = raised(scene.shard, Purpose.STEP, name)
    if record.asked_at and scene.at - record.asked_at < _BEFORE_ASKING_AGAIN:
        return StepStatus.ASKED
    return StepStatus.OPEN if _has_come(scene, steps(scene.resources)[name], record.cued_at) else StepStatus.WAITING


def completeness(scene: Scene) -> Completeness:
    statuses = {name: status_of(scene, name) for name in steps(scene.resources)}
    known = list(statuses.values()).count(StepStatus.KNOWN)
    return Completeness(round(known / len(statuses), 2) if statuses else 1.0, statuses)


def step_openings(scene: Scene) -> list[Opening]:
    return [
        worded(scene, Purpose.STEP, name, _wordings(scene, name), f"Onboarding: {name} is not known yet.")
        for name in steps(scene.resources)
        if status_of(scene, name) == StepStatus.OPEN
    ]


def has_just_come_near(scene: Scene) -> bool:
    """Whether the message at hand brought the talk near a step that is open."""
    near = (name for name, step in steps(scene.resources).items() if step.near)
    return any(
        raised(scene.shard, Purpose.STEP, name).cued_at == scene.at and status_of(scene, name) == StepStatus.OPEN
        for name in near
    )


def _wordings(scene: Scene, name: str) -> list[str]:
    cued_at = raised(scene.shard, Purpose.STEP, name).cued_at
    is_late = cued_at is not None and scene.at - cued_at >= CONVERSATION_GAP
    return (is_late and wordings(scene, "onboarding", f"later_{name}")) or wordings(scene, "onboarding", name)


def _is_known(shard: Shard, step: Step) -> bool:
    index = shard.view(FactIndex)
    if any(fact.is_believed for name in step.attributes for fact in index.standing(None, name)):
        return True
    return 0 < step.people <= len(shard.table(StoredPerson))


def _has_come(scene: Scene, step: Step, cued_at: datetime | None) -> bool:
    if (step.tools or step.near) and cued_at is None:
        return False
    if step.near and cued_at and scene.at - cued_at >= _AFTERTHOUGHT:
        return False
    timeline = scene.shard.view(Timeline)
    if step.relatives and _has_spoken_of(scene, step.relatives):
        return False
    if step.days and not (timeline.messages and scene.at - timeline.messages[0].at >= timedelta(days=step.days)):
        return False
    return not step.conversations or _conversations(timeline, scene.at) >= step.conversations


def _has_spoken_of(scene: Scene, relatives: list[str]) -> bool:
    """Not asking costs little, so the bare word is enough, whoever's child it turns out to be."""
    if any(person.relationship in relatives for person in scene.shard.table(StoredPerson)):
        return True
    recent = islice(scene.shard.view(Timeline).before(scene.at), _COUNTED_MESSAGES)
    said = fold("\n".join(one.text[:SCANNED_CHARACTERS] for one in recent if one.role == Role.USER and one.is_news))
    return any(mentions(said, word) for relative in relatives for word in words_for(scene.resources, relative))


def _conversations(timeline: Timeline, at: datetime) -> int:
    """Silence ends a conversation even for a host that keeps one session for ever. A check-in alone is none."""
    own = [message for message in islice(timeline.before(at), _COUNTED_MESSAGES) if message.role == Role.USER]
    breaks = (new.session != old.session or new.at - old.at >= CONVERSATION_GAP for new, old in pairwise(own))
    return bool(own) + sum(breaks)
