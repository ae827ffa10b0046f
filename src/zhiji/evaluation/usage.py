"""What real use says about each template version."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from zhiji.errors import InvalidInputError
from zhiji.evaluation.results import Figure, figure
from zhiji.messages.ratings import Exposure, Rating
from zhiji.storage.records import ASPECTS
from zhiji.text.inputs import checked_time
from zhiji.user import User

TURNS, RETURN = "turns_per_conversation", "next_day_return"
_DAY = timedelta(days=1)
_MIDDLING = 3


@dataclass(frozen=True, slots=True)
class VariantReport:
    """Each figure is a mean over people, so that one busy person counts once; its `count` is of people."""

    people: int
    conversations: int
    turns: int
    ratings: int
    figures: dict[str, Figure]


@dataclass(frozen=True, slots=True)
class Examples:
    best: list[Rating]
    worst: list[Rating]


@dataclass
class _Share:
    """One person's use of one version."""

    exposures: list[Exposure] = field(default_factory=list)
    ratings: list[Rating] = field(default_factory=list)
    returned: list[bool] = field(default_factory=list)

    @property
    def conversations(self) -> Counter[str]:
        return Counter(exposure.session for exposure in self.exposures)

    @property
    def means(self) -> dict[str, float | None]:
        scores = {aspect: figure(rating.scores.get(aspect) for rating in self.ratings).mean for aspect in ASPECTS}
        return scores | {TURNS: figure(self.conversations.values()).mean, RETURN: figure(self.returned).mean}


def compare_variants(users: Iterable[User], *, at: datetime | None = None) -> dict[str, VariantReport]:
    """By template version. `at` is now: a day whose morrow is not over cannot yet show a return."""
    at = checked_time(at)
    shares: dict[str, list[_Share]] = defaultdict(list)
    for user in users:
        for template, share in _shares(user, at).items():
            shares[template].append(share)
    return {template: _report(shares[template]) for template in sorted(shares)}


def best_and_worst(users: Iterable[User], count: int = 10) -> Examples:
    """Replies rated above and below the middle of the scale: by the overall score, then the mean of all scores."""
    if count < 1:
        raise InvalidInputError(f"The number of examples must be 1 or more, not {count}.")
    ranked = sorted((rating for user in users for rating in user.ratings.list()), key=_standing)
    best = [rating for rating in reversed(ranked) if _standing(rating)[0] > _MIDDLING]
    worst = [rating for rating in ranked if _standing(rating)[0] < _MIDDLING]
    return Examples(best[:count], worst[:count])


def _standing(rating: Rating) -> tuple[float, float]:
    mean = figure(rating.scores.values()).mean or _MIDDLING
    return rating.scores.get("overall", mean), mean


def _shares(user: User, at: datetime) -> dict[str, _Share]:
    shares: dict[str, _Share] = defaultdict(_Share)
    for rating in user.ratings.list():
        if rating.template:
            shares[rating.template].ratings.append(rating)
    exposures = user.ratings.exposures()
    for exposure in exposures:
        shares[exposure.template].exposures.append(exposure)
    # A conversation that runs past midnight is not a return, so a day is one on which a conversation began.
    openings = {exposure.session: exposure for exposure in reversed(exposures)}
    days = {opening.at.date(): opening for opening in openings.values()}
    for day, opening in days.items():
        if day + _DAY < at.astimezone(opening.at.tzinfo).date():
            shares[opening.template].returned.append(day + _DAY in days)
    return shares


def _report(shares: list[_Share]) -> VariantReport:
    means = [share.means for share in shares]
    return VariantReport(
        people=len(shares),
        conversations=sum(len(share.conversations) for share in shares),
        turns=sum(len(share.exposures) for share in shares),
        ratings=sum(len(share.ratings) for share in shares),
        figures={name: figure(person[name] for person in means) for name in means[0]},
    )
