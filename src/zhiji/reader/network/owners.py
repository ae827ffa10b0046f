"""Groups the mentions of each person, and finds whose each value is."""

import numpy as np
from numpy.typing import NDArray

from zhiji.models.encoder import Vector
from zhiji.reader.network.results import EARLIER
from zhiji.reader.network.spans import Places
from zhiji.reader.network.weights import ABSENT, MENTIONED, WRITER

_RANKS = 3
_GAPS = np.array([2, 4, 10])  # tokens
PLACINGS = 2 * (2 * _RANKS + 1) * (len(_GAPS) + 1)


def placings(firsts: Places, lasts: Places, is_mention: NDArray[np.bool_]) -> Places:
    """How each span lies from each other, as one of `PLACINGS`: on which side, how many mentions off, and how far."""
    through = is_mention.cumsum()
    before = through - is_mention
    ranks = np.where(firsts < firsts[:, None], before - before[:, None], through - through[:, None])
    gaps = _GAPS.searchsorted(np.maximum(firsts - lasts[:, None], firsts[:, None] - lasts), side="right")
    sides = is_mention[:, None] * (2 * _RANKS + 1) + np.clip(ranks, -_RANKS, _RANKS) + _RANKS
    return np.asarray(sides * (len(_GAPS) + 1) + gaps)


def find_owners(links: Vector, whose: Vector, is_mention: NDArray[np.bool_]) -> list[tuple[int | None, float]]:
    """Each span's owner, and its probability. `links[i, j]` scores span `j` as a mention of the owner of span `i`."""
    odds = np.exp(np.clip(links, -30, 30)).tolist()
    people: list[list[int]] = []
    found: dict[int, tuple[int | None, float]] = {}
    for span in np.flatnonzero(is_mention).tolist():
        shares = [*(sum(odds[span][mention] for mention in person) for person in people), 1.0]  # The last is new.
        best = shares.index(max(shares))
        if best == len(people):
            people.append([])
        people[best].append(span)
        found[span] = best + 1, shares[best] / sum(shares)
    for span in np.flatnonzero(~is_mention).tolist():
        chances = whose[span].tolist()
        shares = [sum(odds[span][mention] for mention in person) for person in people]
        # A mention that was missed must not make the value the writer's.
        options: list[tuple[int | None, float]] = [(None, chances[WRITER])]
        options.append((EARLIER, chances[ABSENT] if people else 1 - chances[WRITER]))
        options += [(number, chances[MENTIONED] * share / sum(shares)) for number, share in enumerate(shares, 1)]
        found[span] = max(options, key=lambda option: option[1])
    return [found[span] for span in range(len(is_mention))]
