"""How a person takes what the assistant has raised."""

import re

from zhiji.reader.answers import read_answer
from zhiji.reader.moments import SCANNED_CHARACTERS, Moment, is_only, overlap, says
from zhiji.reader.reading import Reading
from zhiji.resources import Resources
from zhiji.storage.records import Reaction
from zhiji.text.spelling import HAN
from zhiji.types import Valence

_WORD = re.compile(f"[{HAN}]{{1,2}}|[a-z0-9']+")
_FIRST_CLAUSE = re.compile(r"[^,.!;。]*")
# Someone who answers at this length, in words or pairs of characters, has something to say.
_FORTHCOMING = 14
_ON_THE_SUBJECT = 0.25


def read_reaction(resources: Resources, reading: Reading, opener: str) -> Reaction | None:
    """None when they turn to something else, which says as little about the topic as silence does."""
    folded, mood = reading.passage.folded[:SCANNED_CHARACTERS], reading.mood
    is_keen = says(resources, "eager", folded)
    if says(resources, "brush_off", folded) and not (is_keen and says(resources, "contrast", folded)):
        return Reaction.BRUSH_OFF
    if is_only(resources, "shrug", folded) or says(resources, "decline", folded):
        return Reaction.BRUSH_OFF
    if says(resources, "lukewarm", folded):
        return Reaction.MILD
    if is_keen:
        return Reaction.EAGER
    if reading.moment == Moment.TASK and overlap(folded, opener) < _ON_THE_SUBJECT:
        return None
    words = len(_WORD.findall(folded))
    is_lively = mood.valence == Valence.POSITIVE and (words >= _FORTHCOMING / 2 or "!" in folded)
    is_forthcoming = words >= _FORTHCOMING and mood.valence != Valence.NEGATIVE
    return Reaction.EAGER if is_lively or is_forthcoming else Reaction.MILD


def read_verdict(resources: Resources, folded: str) -> bool | None:
    """The yes or no that opens an answer, unless a "but" takes it back."""
    if len(folded) > SCANNED_CHARACTERS or says(resources, "contrast", folded):
        return None
    first = _FIRST_CLAUSE.findall(folded)[0]
    for verdict, name in ((False, "denial"), (True, "assent")):
        if is_only(resources, name, first):
            return verdict
    return read_answer(resources, first)
