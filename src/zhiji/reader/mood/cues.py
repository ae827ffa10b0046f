"""Finds the words and emoji that carry a mood, with whose mood each is and whether it is denied."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick

from zhiji.resources import Resources
from zhiji.text.spelling import Span, fold


class Word(StrEnum):
    """The lists of `data/mood/LANGUAGE.toml`."""

    JOY = "joy"
    PRAISE = "praise"
    LAUGHTER = "laughter"
    SADNESS = "sadness"
    ANGER = "anger"
    SWEARING = "swearing"
    FEAR = "fear"
    SURPRISE = "surprise"
    STRESSED = "stressed"
    TIRED = "tired"
    LOSS = "loss"
    SETBACK = "setback"
    SUCCESS = "success"
    NEGATION = "negation"
    BOOSTER = "booster"
    SOFTENER = "softener"
    SPEAKER = "speaker"
    OTHER = "other"
    PREPOSITION = "preposition"
    THING = "thing"
    REQUEST = "request"
    THANKS = "thanks"
    AGAIN = "again"
    CONTRAST = "contrast"
    SUPPOSING = "supposing"
    PLAIN = "plain"


class Stance(StrEnum):
    """How the speaker stands to a cue."""

    CLAIMED = "claimed"  # I am tired
    IMPLIED = "implied"  # so tired
    UNCLEAR = "unclear"  # no subject of its own, after a clause about someone else
    DISTANT = "distant"  # someone else's, a machine's, quoted, or only talked about
    DENIED = "denied"


class Cue(NamedTuple):
    word: Word
    stance: Stance
    start: int
    end: int
    clause: Span

    @property
    def own(self) -> bool:
        return self.stance in (Stance.CLAIMED, Stance.IMPLIED)


class _Match(NamedTuple):
    start: int
    end: int
    word: Word


# A space ends a clause too when it stands between Han characters.
_CLAUSE = re.compile(r"(?:[^\s,;:!?.。…~]|[.:](?=\w)(?![^\x00-\x7f])|(?<=[ -~]) | (?=[ -~]))+")
_QUOTED = re.compile(r'"[^"\n]{0,60}"|「[^「」\n]{0,60}」|《[^《》\n]{0,60}》')  # titles and words under discussion
_ENDING = re.compile("[a-z]{0,20}")
_UNIT = re.compile(r"[a-z']+|\S")
_SENTENCE_END = re.compile(r"[.!?。\n]")
_NEGATION_REACH = 3  # words or characters between a negation and what it denies


def clauses(folded: str) -> list[Span]:
    return [Span(*match.span()) for match in _CLAUSE.finditer(folded)]


def _is_letter(character: str) -> bool:
    return character.isascii() and character.isalnum()


def _splits_word(folded: str, at: int) -> bool:
    return 0 < at < len(folded) and _is_letter(folded[at - 1]) and _is_letter(folded[at])


@dataclass(slots=True)
class _Scope:
    """What the words so far in a sentence say about the next cue."""

    clause: Span
    stance: Stance = Stance.IMPLIED
    negation_end: int | None = None
    preposition_end: int | None = None
    supposed: bool = False
    about_others: bool = False

    def enter(self, clause: Span, folded: str) -> None:
        if _SENTENCE_END.search(folded, self.clause.end, clause.start):
            self.about_others = False
        self.stance = Stance.UNCLEAR if self.about_others else Stance.IMPLIED
        self.clause, self.negation_end, self.supposed = clause, None, False

    def note(self, match: _Match) -> None:
        if match.word is Word.SPEAKER:
            self.stance, self.about_others = Stance.CLAIMED, False
        elif match.word is Word.PREPOSITION:
            self.preposition_end = match.end
        elif match.word is Word.OTHER and not self._is_object(match):
            self.stance, self.about_others = Stance.DISTANT, True
        elif match.word in (Word.THING, Word.REQUEST):
            self.stance = Stance.DISTANT
        elif match.word is Word.NEGATION:
            self.negation_end = match.end
        elif match.word is Word.CONTRAST:
            self.negation_end, self.supposed = None, False
        elif match.word is Word.SUPPOSING:
            self.supposed = True

    def _is_object(self, match: _Match) -> bool:
        """In "angry with him" and 被老板骂, the other person is not the one who feels."""
        return self.preposition_end is not None and match.start - self.preposition_end <= 1

    def judge(self, match: _Match, following: _Match | None, folded: str) -> Stance:
        if self.negation_end is not None:
            if len(_UNIT.findall(folded, self.negation_end, match.start)) <= _NEGATION_REACH:
                return Stance.DENIED
            self.negation_end = None
        if self.supposed:
            return Stance.DISTANT
        # The speaker can be the object: "it scares me".
        if following and following.word is Word.SPEAKER and following.start <= min(match.end + 1, self.clause.end - 1):
            return Stance.CLAIMED
        return self.stance


class Lexicon:
    """Every language's words in one automaton, since people mix languages."""

    def __init__(self, resources: Resources) -> None:
        files = resources.load_all("mood", dict[Word, list[str]]).values()
        entries = [(entry, word) for lists in files for word in lists for entry in lists[word] if entry.strip("*")]
        self._entries = [(word, entry.endswith("*")) for entry, word in entries]
        self._automaton = AhoCorasick(fold("\n".join(entry.rstrip("*") for entry, _ in entries)).split("\n"))

    def cues(self, folded: str) -> list[Cue]:
        matches = list(self._matches(folded))
        spans = clauses(folded) or [Span(0, len(folded))]
        quotes = [edge for quote in _QUOTED.finditer(folded) for edge in quote.span()]
        starts = [span.start for span in spans]
        scope = _Scope(spans[0])
        cues = []
        for match, following in zip(matches, [*matches[1:], None], strict=False):
            clause = spans[max(bisect_right(starts, match.start) - 1, 0)]
            if clause != scope.clause:
                scope.enter(clause, folded)
            if bisect_right(quotes, match.start) % 2:
                cues.append(Cue(match.word, Stance.DISTANT, match.start, match.end, clause))
                continue
            cues.append(Cue(match.word, scope.judge(match, following, folded), match.start, match.end, clause))
            scope.note(match)
        return cues

    def _matches(self, folded: str) -> Iterator[_Match]:
        """The leftmost, longest entries that are whole words."""
        found = []
        searchable = folded.encode(errors="replace").decode()  # The automaton refuses lone surrogates.
        for index, start, end in self._automaton.find_matches_as_indexes(searchable, overlapping=True):
            word, any_ending = self._entries[index]
            if any_ending and (ending := _ENDING.match(folded, end)):
                end = ending.end()
            if not _splits_word(folded, start) and not _splits_word(folded, end):
                found.append((start, -end, -index, word))
        reached = 0
        for start, negative_end, _, word in sorted(found):
            if start >= reached:
                reached = -negative_end
                if word is not Word.PLAIN:
                    yield _Match(start, reached, word)


@cache
def load_lexicon(resources: Resources) -> Lexicon:
    return Lexicon(resources)
