"""Ratings of replies, and the rest of what an evaluation reads about a person."""

from dataclasses import dataclass, replace
from datetime import datetime

from zhiji.api.base import Scoped, find
from zhiji.errors import InvalidInputError
from zhiji.memory.episodes import Episode, Timeline
from zhiji.memory.facts import zone_of
from zhiji.memory.ratings import (
    ASPECTS,
    SCORES,
    StoredRating,
    message_answered_by,
    rated_replies,
    turn_answered_by,
)
from zhiji.memory.turns import Turn
from zhiji.pipeline.inputs import checked_id, checked_time
from zhiji.records import Message, Role
from zhiji.storage.shard import Shard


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


class Ratings(Scoped):
    """`user.ratings`."""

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
        with self._learning() as shard:
            reply = find(shard, Episode, reply_id, "reply")
            if reply.role != Role.ASSISTANT:
                raise InvalidInputError(f"{reply_id!r} is the person's own message. Only a reply can be rated.")
            if earlier := shard.table(StoredRating).get(reply_id):
                return _public(shard, shard.update(earlier, at=at, scores=earlier.scores | scores), reply)
            turn = turn_answered_by(shard, reply)
            template = self._template_of(turn) if turn else None
            return _public(shard, shard.put(StoredRating(id=reply_id, at=at, scores=scores, template=template)), reply)

    def remove(self, reply_id: str) -> None:
        with self._write() as shard:
            shard.delete(find(shard, StoredRating, checked_id(reply_id, "reply id"), "rated reply"))

    def exposures(self) -> list[Exposure]:
        """The latest turns, oldest first. Imported history is not among them, nor what was said off the record."""
        with self._read() as shard:
            settings = self._core.settings
            return [
                Exposure(turn.at.astimezone(zone_of(shard, settings, turn.at)), turn.session, self._template_of(turn))
                for turn in sorted(shard.table(Turn), key=lambda turn: turn.at)
                if turn.message_id
            ]

    def transcript(self) -> list[Message]:
        """Every message as a model or a rater may see it: with private stretches withheld."""
        with self._read() as shard:
            return [replace(episode.message, text=episode.visible) for episode in shard.view(Timeline).episodes]

    def list(self) -> list[Rating]:
        """Oldest reply first."""
        with self._read() as shard:
            return [_public(shard, rating, reply) for rating, reply in rated_replies(shard)]

    def _template_of(self, turn: Turn) -> str:
        """Forgetting drops the kept briefs, but a person stays with their version."""
        if turn.brief:
            return turn.brief.template
        return self._core.templates.version_for(self._user_id)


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


def _public(shard: Shard, rating: StoredRating, reply: Episode) -> Rating:
    message = message_answered_by(shard, reply)
    return Rating(
        rating.id, dict(rating.scores), rating.template, rating.at, message.visible if message else None, reply.visible
    )
