"""Requests to set, move or cancel a reminder."""

from dataclasses import dataclass, replace

from zhiji.reader.claims import LIKELY, POSSIBLE, SURE
from zhiji.reader.network import Mark, Prediction
from zhiji.reader.passage import Context, Passage
from zhiji.reader.quotes import is_within
from zhiji.reader.values import value_words
from zhiji.resources import Resources
from zhiji.text.attributes import PLANS
from zhiji.text.dates import When, read_when
from zhiji.text.spelling import Span, excerpt
from zhiji.types import PlanState

LONGEST_TEXT = 160
_BECOMES = {"fix": PlanState.MOVED, "end": PlanState.CALLED_OFF, "done": PlanState.CALLED_OFF}


@dataclass(frozen=True, slots=True)
class ReminderRequest:
    text: str  # empty where it only points back: "move it to ten"
    when: When
    becomes: PlanState = PlanState.UPCOMING


def read_reminders(
    resources: Resources, passage: Passage, context: Context, prediction: Prediction, own: list[Span]
) -> list[ReminderRequest]:
    marks = [mark for mark in prediction.marks if is_within(own, mark.start, mark.end)]
    is_asked = prediction.kinds["remind"] >= LIKELY and prediction.flags["agenda"] < LIKELY
    least = POSSIBLE / 3 if is_asked else LIKELY
    wanted = [mark for mark in marks if mark.label == "reminder" and mark.confidence >= least]
    # Beside another request, the message as a whole is of that one's kind.
    is_hinted = prediction.kinds["remind"] >= POSSIBLE / 3 or any(mark.confidence >= SURE for mark in wanted)
    if not (own and (is_asked or (wanted and is_hinted))):
        return []
    now, folded = context.at.astimezone(context.zone), passage.folded
    anywhere = read_when(resources, " ".join(folded[start:end] for start, end in own)[: passage.encoding.reach], now)
    stance = max(("fix", "end"), key=lambda one: prediction.flags[f"plan_{one}"])
    if not wanted and prediction.flags[f"plan_{stance}"] >= POSSIBLE:
        return [ReminderRequest("", anywhere, _BECOMES[stance])]
    if not wanted:  # Their whole message says what it is for.
        return [ReminderRequest(excerpt(passage.text, LONGEST_TEXT), anywhere)] if anywhere else []
    times = [mark for mark in marks if mark.label == "when"]
    dated = [*wanted, *(mark for mark in marks if mark.label in PLANS and mark.confidence >= POSSIBLE)]
    requests = []
    for mark in wanted:
        nearest = sorted(times, key=lambda one: gap(one, mark))
        mine = [one for one in nearest if min(dated, key=lambda other: gap(one, other)) is mark] or nearest[:1]
        when = read_when(resources, " ".join(folded[one.start : one.end] for one in sorted(mine)), now)
        if len(dated) == 1 or not when:  # A mark may hold only half of the time.
            when = _completed(when, anywhere)
        elif not (when.day or when.delay or when.repeat):
            when = replace(when, day=anywhere.day, next_day=anywhere.next_day)
        is_pointer = folded[mark.start : mark.end] in value_words(resources).pointers
        text = "" if is_pointer else passage.text[mark.start : mark.end]
        requests.append(ReminderRequest(text, when, _BECOMES.get(mark.stance or "", PlanState.UPCOMING)))
    return requests


def gap(one: Mark, other: Mark) -> int:
    return max(one.start - other.end, other.start - one.end)


def _completed(when: When, anywhere: When) -> When:
    if when.delay or not when:
        return when or anywhere
    dated = when if when.day else anywhere
    is_vaguer = when.clock is None or (not when.clock.is_exact and anywhere.clock is not None)
    return When(
        dated.day, anywhere.clock if is_vaguer else when.clock, None, when.repeat or anywhere.repeat, dated.next_day
    )
