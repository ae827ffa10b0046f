"""The event that a marked time implies. The network finds times far more surely than what happens at them."""

from collections.abc import Sequence
from datetime import date

from zhiji.reader.claims import LIKELY
from zhiji.reader.network import Mark
from zhiji.reader.network.spans import tidy
from zhiji.reader.quotes import clause_around, clauses
from zhiji.reader.reminders import gap
from zhiji.resources import Resources
from zhiji.text.dates import find_dates
from zhiji.text.spelling import Span, estimate_tokens

_SURE_TIME = 0.75
_FAINT = 0.1
_FEWEST_TOKENS, _MOST_TOKENS = 2, 10


def implied_event(resources: Resources, folded: str, marks: Sequence[Mark], today: date) -> Mark | None:
    """Its words leave out the time, which would mislead once the event has moved."""
    time = max((mark for mark in marks if mark.label == "when"), key=lambda mark: mark.confidence, default=None)
    if time is None or time.confidence < _SURE_TIME:
        return None
    days = find_dates(resources, folded[time.start : time.end], today, prefer="future")
    clause = clause_around(clauses(folded), Span(time.start, time.end))
    beside = [mark for mark in marks if clause.start <= mark.start < clause.end]
    faint = [mark for mark in beside if mark.label == "event" and mark.confidence >= _FAINT]
    if not days or days[0].first <= today or any(mark.stance for mark in faint):
        return None
    nearest = min(faint, key=lambda mark: gap(mark, time), default=None)
    sides = [tidy(folded, clause.start, time.start + days[0].span.start), tidy(folded, time.end, clause.end)]
    sides.sort(key=lambda side: (bool(nearest and side[0] <= nearest.start < side[1]), side[1] - side[0]))
    if not _FEWEST_TOKENS <= estimate_tokens(folded[slice(*sides[-1])]) <= _MOST_TOKENS:
        return nearest and nearest._replace(confidence=LIKELY)
    people = (mark.owner for mark in beside if mark.is_mention and mark.confidence >= LIKELY)
    return Mark(*sides[-1], "event", None, nearest.owner if nearest else next(people, None), False, LIKELY)
