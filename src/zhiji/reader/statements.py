"""Turns the network's marks into claims: whose each value is, what it says of it, and in which words."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, time
from functools import cached_property
from itertools import pairwise

from zhiji.reader.claims import DOUBTFUL, LIKELY, POSSIBLE, SURE, Claim
from zhiji.reader.fact_topics import FactTopics
from zhiji.reader.implied_events import implied_event
from zhiji.reader.network import EARLIER, Mark, Prediction
from zhiji.reader.passage import Context, Passage
from zhiji.reader.people import Mentions
from zhiji.reader.quotes import clause_around, clauses, is_within, quote_around
from zhiji.reader.reminders import gap
from zhiji.reader.values import normalised, value_words
from zhiji.resources import Resources
from zhiji.text.attributes import PLANS, attributes
from zhiji.text.dates import Preference, find_dates, read_clock, read_day
from zhiji.text.patterns import kept, phrasebooks
from zhiji.text.spelling import Span, fold, sentences
from zhiji.types import PlanState

_POSSIBLE_ALLERGY = 0.25  # It is kept, to be asked about.
_ENOUGH_TO_END = 0.6  # Losing what was known costs more than missing one mention.
_LONGEST_CORRECTION = 40
_DATED = ("event", "goal", "contact")
_ALLERGIC = ("allerg", "过敏")
_PURSUITS = ("habit", "goal", "likes", "event", "state", "note")
_LONGEST_CHANGE = 300
_TROUBLES = ("health_concerns", "medication")
_POSSIBLE_TROUBLE = 0.2
_POSSIBLY_OFF = 0.08  # Asking after what was called off is much worse than not asking.
_BECOMES = {"fix": PlanState.MOVED, "end": PlanState.CALLED_OFF, "done": PlanState.DONE}


def _is_worth_keeping(mark: Mark) -> bool:
    if mark.stance == "end":
        return mark.confidence >= (LIKELY if mark.label in PLANS else _ENOUGH_TO_END)
    return mark.confidence >= (_POSSIBLE_ALLERGY if mark.label == "allergy" else LIKELY)


class Statements:
    """The claims of one passage."""

    def __init__(
        self,
        resources: Resources,
        topics: FactTopics,
        passage: Passage,
        context: Context,
        prediction: Prediction,
        own: list[Span],
    ) -> None:
        self._resources, self._topics, self._passage, self._context, self._own = (
            resources,
            topics,
            passage,
            context,
            own,
        )
        self._attributes, self._words = attributes(resources), value_words(resources)
        self._marks = [mark for mark in prediction.marks if is_within(own, mark.start, mark.end)]
        self._flags, self._mentions = prediction.flags, Mentions(resources, passage, context, self._marks)
        self._is_a_reminder = prediction.kinds["remind"] >= LIKELY
        self._today = context.at.astimezone(context.zone).date()
        values = [mark for mark in self._marks if mark.label in self._attributes and not mark.is_mention]
        self._values = self._with_plain_allergies(list(filter(_is_worth_keeping, self._with_replacements(values))))
        self._looks_back = prediction.kinds["past"] >= POSSIBLE
        self._is_low = prediction.valences["negative"] >= SURE

    def claims(self) -> list[Claim]:
        """A later claim takes the place of an earlier one that it repeats or contradicts."""
        kept_claims: dict[object, Claim] = {}
        people = self._mentions.claims({mark.owner for mark in self._values})
        for claim in (
            *people,
            *(claim for mark in self._values for claim in self._stated(mark)),
            *self._implied_event(),
            *self._changed_plan(),
        ):
            has_one_value = self._attributes[claim.attribute].single and claim.holds and not claim.only_names
            key = (claim.about, claim.attribute, claim.holds, None if has_one_value else fold(claim.value))
            if key not in kept_claims or claim.change or claim.confidence >= kept_claims[key].confidence:
                kept_claims[key] = claim
        return sorted(kept_claims.values(), key=lambda claim: claim.holds)

    @cached_property
    def _clauses(self) -> list[Span]:
        return clauses(self._passage.folded)

    @cached_property
    def _tells_of_an_ailment(self) -> bool:
        """As news. Beside a passing complaint, it is only the background."""
        is_trouble = self._flags["trouble"] >= _POSSIBLE_TROUBLE or self._is_low
        return is_trouble and not any(mark.label == "state" for mark in self._values)

    def _with_replacements(self, marks: list[Mark]) -> list[Mark]:
        """In "she isn't allergic to X, it's Y", the Y that takes X's place is hers too, and is as sure as X's end."""
        mended = marks[:1]
        for before, mark in pairwise(marks):
            clause = self._passage.folded[slice(*clause_around(self._clauses, Span(mark.start, mark.end)))]
            is_bare = mark.label == "allergy" and not any(word in clause for word in _ALLERGIC)
            if (
                before.stance == "end" != mark.stance
                and before.label == mark.label
                and (is_bare or mark.stance == "fix")
            ):
                owner = before.owner if is_bare and not mark.owner else mark.owner
                mended.append(mark._replace(owner=owner, confidence=max(mark.confidence, before.confidence)))
            else:
                mended.append(mark)
        return mended

    def _with_plain_allergies(self, marks: list[Mark]) -> list[Mark]:
        """A missed allergy costs too much. Where the network saw one too, it knows best what it is."""
        folded = self._passage.folded
        for start, end in sentences(folded) if any(word in folded for word in _ALLERGIC) else ():
            last = start + len(folded[start:end].rstrip(".!。"))
            for book in phrasebooks(self._resources, "phrases"):
                if (found := book["allergy"].fullmatch(folded, start, last)) and is_within(self._own, start, last):
                    first = kept(found).start
                    seen = [mark for mark in self._marks if mark.label == "allergy" and first < mark.end <= last]
                    marks = [mark for mark in marks if not first < mark.end <= last]
                    # Where it saw none, this may be a figure of speech, so it waits for confirmation.
                    sure = max(SURE, *(mark.confidence for mark in seen)) if seen else DOUBTFUL
                    marks.append(Mark(*kept(found), "allergy", None, None, False, sure))
        return sorted(marks)

    def _stated(self, mark: Mark) -> Iterator[Claim]:
        text, folded, span = self._passage.text, self._passage.folded, Span(mark.start, mark.end)
        is_own = mark.owner is None or (mark.label == "pets" and mark.owner == EARLIER)  # "He's a whippet"
        is_own = is_own or (mark.label == "event" and self._is_no_name(mark.owner))
        about = None if is_own else self._mentions.person(mark.owner or EARLIER)
        if about is None and not is_own:
            return
        clause = clause_around(self._clauses, span)
        value = normalised(self._resources, mark.label, text[slice(*span)], folded[slice(*clause)], self._today)
        if value is None:
            return
        ended = (one for one in self._marks if one.stance == "end" and one.confidence >= POSSIBLE)
        others = [Span(one.start, one.end) for one in (*self._values, *ended) if one.start != mark.start]
        quote = quote_around(folded, clause, span, others, self._words.joiners)
        on, clock = self._time(mark)
        claim = Claim(
            mark.label,
            value,
            text[slice(*quote)],
            round(min(mark.confidence, DOUBTFUL) if mark.stance == "doubt" else mark.confidence, 3),
            self._topics.topic_of(mark.label, self._passage, quote),
            about,
            change=mark.stance == "fix",
            on=on,
            believed_from=LIKELY,
            clock=clock,
            is_fresh=mark.label in _TROUBLES and (mark.stance == "fix" or self._tells_of_an_ailment),
        )
        if mark.label in PLANS and mark.stance in _BECOMES:
            is_pointer = fold(value) in self._words.pointers
            yield replace(claim, value="" if is_pointer else value, becomes=_BECOMES[mark.stance])
            yield from (one for one in self._endings(claim) if mark.stance == "end" and one.attribute not in PLANS)
        elif mark.stance == "end":
            yield from self._endings(claim)
        elif fold(value) not in self._words.pointers:
            yield from self._superseded(claim, mark.stance)
            yield claim

    def _is_no_name(self, owner: int | None) -> bool:
        """Whether the only sign of that person is a word that was faintly taken for a name."""
        signs = [mark for mark in self._marks if mark.is_mention and mark.owner == owner]
        return bool(signs) and all(mark.label == "name" and mark.confidence < LIKELY for mark in signs)

    def _endings(self, claim: Claim) -> Iterator[Claim]:
        """Nothing here knows whether "I gave up Italian" ends a habit, a goal or a note."""
        alike = _PURSUITS if claim.attribute in _PURSUITS else ()
        names = tuple(dict.fromkeys((claim.attribute, *self._attributes[claim.attribute].reaches, *alike)))
        if fold(claim.value) in self._words.pointers:
            meant = [said for said in self._context.just_said if said.attribute in names and said.about == claim.about]
            yield from (
                replace(claim, attribute=said.attribute, value=said.value, holds=False)
                for said in meant
                if len(meant) == 1
            )
        elif fold(claim.value) in self._words.whole:
            names = (claim.attribute, "employer") if claim.attribute == "job" else (claim.attribute,)
            yield from (replace(claim, attribute=name, value="", holds=False) for name in names)
        else:
            yield from (replace(claim, attribute=name, holds=False) for name in names)

    def _superseded(self, claim: Claim, stance: str | None) -> Iterator[Claim]:
        """What a bare correction of the message before takes the place of."""
        if stance == "fix" and len(self._passage.text) <= _LONGEST_CORRECTION and len(self._values) == 1:
            slips = [
                one for one in self._context.just_said if (one.attribute, one.about) == (claim.attribute, claim.about)
            ]
            # A single value is replaced anyway, and a new dose is no word on another drug.
            if len(slips) == 1 and claim.attribute != "medication" and not self._attributes[claim.attribute].single:
                yield replace(claim, value=slips[0].value, holds=False)

    def _implied_event(self) -> Iterator[Claim]:
        """Where a time to come was marked, and nothing else accounts for it."""
        dated = (one for one in self._marks if one.label in (*_DATED, "reminder") and one.confidence >= LIKELY)
        if self._is_a_reminder or self._looks_back or any(dated):
            return
        if any(self._flags[f"plan_{stance}"] >= POSSIBLE for stance in _BECOMES):
            return
        if event := implied_event(self._resources, self._passage.folded, self._marks, self._today):
            yield from self._stated(event)

    def _changed_plan(self) -> Iterator[Claim]:
        """Where the message as a whole changes a plan, but no words were marked as standing for it."""
        chances, text = {stance: self._flags[f"plan_{stance}"] for stance in _BECOMES}, self._passage.text
        stance = max(chances, key=chances.__getitem__) if max(chances.values()) >= LIKELY else "end"
        faint = (mark.confidence for mark in self._marks if mark.label in PLANS and mark.stance == stance)
        chance = max([chances[stance], *(min(one, DOUBTFUL) for one in faint)])
        is_marked = any(mark.label in PLANS and mark.stance == stance for mark in self._values)
        is_plain = len(text) <= _LONGEST_CHANGE and self._own == [Span(0, len(text))]
        if chance >= _POSSIBLY_OFF and is_plain and not (is_marked or self._is_a_reminder):
            on, clock = self._time(Mark(0, len(text), "event", stance, None, False, chance))
            claim = Claim("event", "", text, round(chance, 3), on=on, believed_from=LIKELY, clock=clock)
            yield replace(claim, becomes=_BECOMES[stance])

    def _time(self, mark: Mark) -> tuple[date | None, time | None]:
        """The nearest time that was marked, unless it is a reminder's, or else one in the same clause."""
        if mark.label not in _DATED:
            return None, None
        dated = [mark, *(one for one in self._marks if one.label in (*_DATED, "reminder") and one.confidence >= LIKELY)]
        times = sorted((one for one in self._marks if one.label == "when"), key=lambda one: gap(one, mark))
        mine = [one for one in times if gap(one, mark) <= min(gap(one, other) for other in dated)]
        marked = " ".join(self._passage.folded[one.start : one.end] for one in mine)
        clause = self._passage.folded[slice(*clause_around(self._clauses, Span(mark.start, mark.end)))]
        prefer: Preference = "past" if mark.stance == "done" or mark.label == "contact" else "future"
        days = [read_day(self._resources, marked, self._today, prefer)] if marked else []
        days += find_dates(self._resources, clause, self._today, prefer=prefer)
        day = next(filter(None, days[::-1] if mark.stance == "fix" and not marked else days), None)
        clock = read_clock(self._resources, marked) if marked and mark.label == "event" else None
        on = (day.last if mark.label == "goal" else day.first) if day else None
        return on, clock.times[0] if clock and clock.is_exact else None
