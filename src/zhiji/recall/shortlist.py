"""The first step of a search: cheap signs pick, from every message, the few that are worth a closer look."""

from dataclasses import dataclass

import numpy as np

from zhiji.models.encoder import Vector
from zhiji.recall.index import NO_ROW, RecallIndex
from zhiji.recall.postings import Rows
from zhiji.recall.query import Query
from zhiji.recall.trace import TERM
from zhiji.recall.trace_index import TraceIndex, best

_BEYOND_LIMIT = 30
_BY_TERMS = 12
_BY_LINK = 8
_WITH_NEIGHBOURS = 24
_SEEDS = 2
_SEED_TERMS = 100
# Stand-ins for the word and context weights, on the same scale as the priors.
_ROUGH_MEANING = 12
_ROUGH_TERMS = 10
_ROUGH_LINK = 4


@dataclass(frozen=True, slots=True)
class Shortlist:
    rows: Rows  # sorted
    eligible: Vector  # 0 for a row that may be returned, and minus infinity for one that is only context
    links: dict[int, Vector]  # by the place of one of the best rows: how closely it is tied to each row, from 0 to 1


def shortlist(index: RecallIndex, query: Query, priors: Vector, hidden: list[int], limit: int) -> Shortlist | None:
    """A row whose prior is minus infinity can only be context for others. `hidden` rows are not even that."""
    traces = index.traces
    rough = priors + _ROUGH_MEANING * traces.cosines(query.meanings[0]) + _ROUGH_TERMS * query.overlap[0]
    if index.has_repeats:
        rough = _without_repeats(index, rough)
    leading = best(rough, limit + _BEYOND_LIMIT)
    if not len(leading):
        return None
    # A rare word must get its message a look, however little else that has in common with the query.
    by_terms = [best(rough + _ROUGH_TERMS**2 * overlap, _BY_TERMS) for overlap in query.overlap]
    seeds = list(dict.fromkeys([*(int(rows[0]) for rows in by_terms[:0:-1]), *leading[:_SEEDS].tolist()]))[:_SEEDS]
    links = {seed: _links(traces, query, seed) for seed in seeds}
    by_link = best(rough + _ROUGH_LINK * np.maximum.reduce(list(links.values())), _BY_LINK * _SEEDS)
    found = np.concatenate([leading, *by_terms, by_link, *_neighbours(index, leading[:_WITH_NEIGHBOURS])])
    rows = np.array(sorted(set(found.tolist()).difference([NO_ROW, *hidden])), np.intp)
    return Shortlist(
        rows=rows,
        eligible=np.where(np.isfinite(rough[rows]), np.float32(0), np.float32(-np.inf)),
        links={int(rows.searchsorted(seed)): tied[rows] for seed, tied in links.items()},
    )


def _without_repeats(index: RecallIndex, scores: Vector) -> Vector:
    """Of the copies of one saying, keeps the best and the latest, so that a daily one cannot fill the shortlist."""
    saying = index["saying"]
    kept = np.zeros(len(scores), np.bool_)
    at = np.where(np.isfinite(scores), index["at"], -np.inf)
    for values in (scores, at):
        highest = np.full(saying.max() + 1, -np.inf, values.dtype)
        np.maximum.at(highest, saying, values)
        winners = np.flatnonzero(values == highest[saying])
        one_each = np.empty(len(highest), np.intp)
        one_each[saying[winners[::-1]]] = winners[::-1]
        kept[one_each[saying[winners]]] = True
    return np.where(kept, scores, np.float32(-np.inf))


def _links(traces: TraceIndex, query: Query, seed: int) -> Vector:
    """A second hop. Holding a third of the rare terms that the seed adds to the query, a name say, is a full tie."""
    held = np.frombuffer(traces.trace(seed).terms, TERM)[:_SEED_TERMS].tolist()
    which, rows, rarity = traces.occurrences(np.array([term for term in held if term not in query.terms], TERM))
    shares = rarity**2 / max(float(rarity @ rarity), 1e-9)
    return np.minimum(traces.overlap(rows, 3 * shares[which]), np.float32(1))


def _neighbours(index: RecallIndex, rows: Rows) -> list[Rows]:
    """Up to two messages each way."""
    previous, following = index["previous"], index["next"]
    before, after = previous[rows], following[rows]
    return [before, after, previous[before[before != NO_ROW]], following[after[after != NO_ROW]]]
