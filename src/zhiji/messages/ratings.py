"""What a person thought of a reply, and which template version wrote it."""

from dataclasses import dataclass, replace
from datetime import datetime

from zhiji.errors import InvalidInputError
from zhiji.storage.account import Account, find
from zhiji.storage.fact_index import zone_of
from zhiji.storage.records import ASPECTS, SCORES, StoredMessage, StoredRating, Turn
from zhiji.storage.shard import Shard
from zhiji.storage.timeline import Timeline, time_order
from zhiji.text.inputs import checked_id, checked_time
from zhiji.text.templates import Templates
from zhiji.types import Message, Role


def rated_replies(shard: Shard) -> list[tuple[StoredRating, StoredMessage]]:
    """Oldest first. A reply that was regenerated or cleared no longer counts."""
    messages = shard.table(StoredMessage)
    pairs = [(rating, messages[rating.id]) for rating in shard.table(StoredRating) if rating.id in messages]
    return sorted(pairs, key=lambda pair: time_order(pair[1]))


def turn_answered_by(shard: Shard, reply: StoredMessage) -> Turn | None:
    return next((turn for turn in shard.table(Turn) if turn.reply_id == reply.id), None)


def message_answered_by(shard: Shard, reply: StoredMessage) -> StoredMessage | None:
    if reply.reply_to:
        return shard.table(StoredMessage).get(reply.reply_to)
    earlier = shard.view(Timeline).before(reply.at, reply.session)
    return next((e for e in earlier if e.role == Role.USER and time_order(e) < time_order(reply)), None)


@dataclass(frozen=True, slots=True)
class Rating:
    """Scores from 1 to 5, by aspect. Private stretches of `message` and `reply` are withheld.

    `template` is None for a reply that was imported, or too old for its turn to be kept when it was first rated.
    """

    reply_id: str
    scores: dict[str, int]
    template: str | None
    at: datetime
    message: str | None
    reply: str


@dataclass(frozen=True, slots=True)
class Exposure:
    """A turn that was briefed with a template version. `at` is in the person's time zone."""

    at: datetime
    session: str
    template: str


class Ratings:
    """`user.ratings`."""

    def __init__(self, account: Account, templates: Templates) -> None:
        self._account = account
        self._templates = templates

    def rate(
        self,
        reply_id: str,
        overall: int | None = None,
        *,
        empathy: int | None = None,
        comfort: int | None = None,
        personalisation: int | None = None,
        naturalness: int | None = None,
        at: datetime | None = None,
    ) -> Rating:
        """`reply_id` is what `replied` returned. Rating it again changes the scores given and keeps the others."""
        scores = _checked_scores(overall, empathy, comfort, personalisation, naturalness)
        reply_id, at = checked_id(reply_id, "reply id"), checked_time(at)
        with self._account.learning() as shard:
            reply = find(shard, StoredMessage, reply_id, "reply")
            if reply.role != Role.ASSISTANT:
                raise InvalidInputError(f"{reply_id!r} is the person's own message. Only a reply can be rated.")
            if earlier := shard.table(StoredRating).get(reply_id):
                return _public(shard, shard.update(earlier, at=at, scores=earlier.scores | scores), reply)
            turn = turn_answered_by(shard, reply)
            template = self._template_of(turn) if turn else None
            return _public(shard, shard.put(StoredRating(id=reply_id, at=at, scores=scores, template=template)), reply)

    def remove(self, reply_id: str) -> None:
        with self._account.write() as shard:
            shard.delete(find(shard, StoredRating, checked_id(reply_id, "reply id"), "rated reply"))

    def exposures(self) -> list[Exposure]:
        """The latest turns, oldest first. Imported history is not among them, nor what was said off the record."""
        with self._account.read() as shard:
            settings = self._account.settings
            return [
                Exposure(turn.at.astimezone(zone_of(shard, settings, turn.at)), turn.session, self._template_of(turn))
                for turn in sorted(shard.table(Turn), key=lambda turn: turn.at)
                if turn.message_id
            ]

    def transcript(self) -> list[Message]:
        """Every message as a model or a rater may see it: with private stretches withheld."""
        with self._account.read() as shard:
            return [replace(message.public, text=message.visible) for message in shard.view(Timeline).messages]

    def list(self) -> list[Rating]:
        """Oldest reply first."""
        with self._account.read() as shard:
            return [_public(shard, rating, reply) for rating, reply in rated_replies(shard)]

    def _template_of(self, turn: Turn) -> str:
        """Forgetting drops the kept briefs, but a person stays with their version."""
        if turn.brief:
            return turn.brief.template
        return self._templates.version_for(self._account.user_id)


def _checked_scores(*given: object) -> dict[str, int]:
    scores = {}
    for aspect, score in zip(ASPECTS, given, strict=True):
        if type(score) is int and score in SCORES:
            scores[aspect] = score
        elif score is not None:
            raise InvalidInputError(f"The {aspect} score must be a whole number from 1 to 5, not {score!r:.40}.")
    if not scores:
        raise InvalidInputError(f"Give at least one score: {', '.join(ASPECTS)}.")
    return scores


def _public(shard: Shard, rating: StoredRating, reply: StoredMessage) -> Rating:
    message = message_answered_by(shard, reply)
    return Rating(
        rating.id, dict(rating.scores), rating.template, rating.at, message.visible if message else None, reply.visible
    )
