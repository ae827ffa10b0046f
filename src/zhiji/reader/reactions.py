"""How a person takes what the assistant has raised."""

import re

from zhiji.reader.answers import read_answer
from zhiji.reader.directives import directives
from zhiji.reader.moments import SCANNED_CHARACTERS, is_only, overlap, says
from zhiji.reader.passage import Passage
from zhiji.resources import Resources
from zhiji.storage.records import Reaction
from zhiji.text.patterns import kept, phrasebooks
from zhiji.text.spelling import HAN
from zhiji.types import Mood, Valence

_WORD = re.compile(f"[{HAN}]{{1,2}}|[a-z0-9']+")
_FIRST_CLAUSE = re.compile(r"[^,.!;。]*")
# Someone who answers at this length, in words or pairs of characters, has something to say.
_FORTHCOMING = 14
_ON_THE_SUBJECT = 0.25


def read_reaction(resources: Resources, passage: Passage, mood: Mood, opener: str) -> Reaction | None:
    """None when they turn to something else, which says as little about the topic as silence does."""
    folded = passage.folded[:SCANNED_CHARACTERS]
    is_keen = says(resources, "eager", folded)
    if says(resources, "brush_off", folded) and not (is_keen and says(resources, "contrast", folded)):
        return Reaction.BRUSH_OFF
    if is_only(resources, "shrug", folded) or says(resources, "decline", folded):
        return Reaction.BRUSH_OFF
    if says(resources, "lukewarm", folded):
        return Reaction.MILD
    if is_keen:
        return Reaction.EAGER
    is_request = says(resources, "request", folded) or says(resources, "question", folded)
    if is_request and overlap(folded, opener) < _ON_THE_SUBJECT:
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


def read_ban(resources: Resources, passage: Passage) -> str | None:
    """What they never want raised again, as typed. It is empty when that is whatever was just raised."""
    if not says(resources, "cue_ban", passage.folded):
        return None
    for clause in directives(resources, passage):
        for book in phrasebooks(resources, "moments"):
            match = book["ban"].fullmatch(clause.core)
            if match and not book["for_now"].search(clause.sentence):
                start, end = kept(match)
                is_named = not book["pointer"].fullmatch(clause.core, start, end)
                # A bare "don't mention the price" is about the work at hand.
                if book["for_good"].search(clause.clause) or (is_named and book["to_me"].search(clause.core)):
                    return clause.typed[start:end].strip() if is_named else ""
    return None
