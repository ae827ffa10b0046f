"""One search of a person's messages, from the query to the hits."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo

import numpy as np

from zhiji.reader.passage import Passage
from zhiji.recall.index import RecallIndex
from zhiji.recall.priors import asked_dates, date_fit, named_speakers, priors_of
from zhiji.recall.query import read_query
from zhiji.recall.ranking import Ranking, rank
from zhiji.recall.relevance import log_odds, worth_telling
from zhiji.recall.shortlist import shortlist
from zhiji.recall.trace import TERM, Mark, has
from zhiji.recall.weights import load_weights
from zhiji.resources import Resources
from zhiji.storage.records import StoredMessage
from zhiji.storage.shard import Shard
from zhiji.types import Emotion, Mood

_SAME_MEANING = 0.95
_SAME_SUBJECT = 0.3
_JUST_BELOW = 0.01


@dataclass(frozen=True, slots=True)
class Hit:
    """`score` orders the hits of one search. `relevant` says that the message is worth telling the chat model."""

    message: StoredMessage
    score: float
    relevant: bool = False
    is_telling: bool = False  # it says something of the person, and is no repeat


def search(
    resources: Resources,
    shard: Shard,
    query: Passage,
    *,
    at: datetime,
    zone: tzinfo,
    limit: int,
    among: Collection[str] | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    exclude: Collection[str] = (),
    mood: Mood | None = None,
    judged: bool = True,
) -> list[Hit]:
    """Best first. `among` and `exclude` hold message ids; `since` and `until` are inclusive.

    Unless `judged`, no hit is marked as relevant, which saves a tenth of the time.
    """
    index, weights = shard.view(RecallIndex), load_weights(resources)
    if not len(index.traces) or limit < 1:
        return []
    speakers = named_speakers(index, query)
    asked = read_query(resources, index.traces, query, skip=speakers)
    dates = asked_dates(resources, index, query.folded, at.astimezone(zone).date())
    dated = date_fit(index, dates) if dates else None
    priors = priors_of(weights, index, asked, set(speakers.values()), dated)
    if mood and mood.label != Emotion.NEUTRAL:
        priors += index.felt(mood.label) * np.float32(weights.mood)
    hidden = index.rows_of(exclude)
    priors[~index.allowed(among, since, until)] = priors[hidden] = -np.inf
    if not (listed := shortlist(index, asked, priors, hidden, limit)):
        return []
    ranking = _replacements_first(index, rank(weights, index, asked, priors, listed))
    places, repeats = _distinct(index, ranking, limit)
    rows, scores = ranking.rows[places], ranking.scores[places].tolist()
    if not judged:
        return list(map(Hit, index.messages_at(rows), scores))
    odds = log_odds(resources, index.traces, asked, rows, ranking.likeness[:, places])
    if dated is not None and asked.intent.questions and (asked.intent.about_self or speakers):
        odds += weights.date * (dated[rows] == 1)  # "What did I do on Monday?" shares no word with its answer.
    telling = worth_telling(asked, index["marks"][rows]) & ~np.array(repeats)
    return list(map(Hit, index.messages_at(rows), scores, (telling & (odds > 0)).tolist(), telling.tolist()))


def _replacements_first(index: RecallIndex, ranking: Ranking) -> Ranking:
    """Puts an outdated message just below the likest later one that states a current fact."""
    marks, at = index["marks"][ranking.rows], index["at"][ranking.rows]
    outdated = np.flatnonzero(has(marks, Mark.OUTDATED) & np.isfinite(ranking.scores))
    if not len(outdated):
        return ranking
    current = has(marks, Mark.STATES_FACT) & ~has(marks, Mark.OUTDATED) & np.isfinite(ranking.scores)
    scores = ranking.scores.copy()
    for old in outdated:
        alike = np.vecdot(ranking.vectors, ranking.vectors[old]) * (current & (at >= at[old]))
        if alike.max() >= _SAME_SUBJECT:
            new = alike.argmax()
            scores[new] = max(scores[new], scores[old] + _JUST_BELOW)
    return replace(ranking, scores=scores)


def _distinct(index: RecallIndex, ranking: Ranking, limit: int) -> tuple[list[int], list[bool]]:
    """The places of the best rows, and whether each repeats a better one.

    A repeat is dropped unless it tells of another occasion: "I ran today", said twice, is two runs.
    """
    order = np.lexsort((-index["at"][ranking.rows], -ranking.scores))
    order = order[np.isfinite(ranking.scores[order])]
    places: list[int] = []
    repeats: list[bool] = []
    kept = np.empty((min(limit, len(order)), ranking.vectors.shape[1]), np.float32)
    for place in order.tolist():
        row, vector = ranking.rows[place], ranking.vectors[place]
        cosines = np.vecdot(kept[: len(places)], vector).tolist()
        alike = (ranking.rows[at] for at, cosine in zip(places, cosines, strict=True) if cosine >= _SAME_MEANING)
        same = [other for other in alike if _adds_nothing(index, row, other)]
        if all(_is_another_occasion(index, row, other) for other in same):
            kept[len(places)] = vector
            places.append(place)
            repeats.append(bool(same))
            if len(places) == limit:
                break
    return places, repeats


def _adds_nothing(index: RecallIndex, row: int, other: int) -> bool:
    terms, other_terms = (set(np.frombuffer(index.traces.trace(at).terms, TERM).tolist()) for at in (row, other))
    return bool(index["speaker"][row] == index["speaker"][other]) and terms <= other_terms


def _is_another_occasion(index: RecallIndex, row: int, other: int) -> bool:
    apart = any(index[column][row] != index[column][other] for column in ("day", "session"))
    return apart and bool(index["marks"][row] & Mark.TIME.value)
