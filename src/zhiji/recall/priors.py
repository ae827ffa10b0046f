"""What speaks for a message before its words are compared: who said it, when, and what kind of message it is."""

import re
from collections.abc import Iterable
from datetime import date
from difflib import get_close_matches
from functools import lru_cache

import numpy as np

from zhiji.models.encoder import Vector
from zhiji.reader.passage import Passage
from zhiji.recall.index import NO_ROW, RecallIndex
from zhiji.recall.query import Query
from zhiji.recall.subjects import shared_subjects
from zhiji.recall.trace import Mark, has
from zhiji.recall.weights import Weights
from zhiji.resources import Resources
from zhiji.text.dates import DateMention, find_dates
from zhiji.text.spelling import HAN, Span, fold

_NAME = re.compile(rf"[{HAN}]{{2,}}|[^\W\d_{HAN}]{{2,}}")
_READ_CHARACTERS = 500
_SHORTEST_NICKNAME = 3
_SPELLING_LIKENESS = 0.8
_DAYS_TO_TELL = 7  # People tell of things for about a week afterwards.
# For each combination of marks, whether it has each mark.
_HAS = (np.arange(1 << len(Mark))[:, None] & np.array(list(Mark)) > 0).astype(np.float32)


@lru_cache(maxsize=1024)
def _name_words(name: str) -> list[str]:
    return _NAME.findall(fold(name))


def named_speakers(index: RecallIndex, passage: Passage) -> dict[Span, int]:
    """Where the query names a speaker, in full or in part, and which."""
    known = {word: number for (_, name), number in index.speakers.items() if name for word in _name_words(name)}
    named: dict[Span, int] = {}
    for match in _NAME.finditer(passage.folded, 0, _READ_CHARACTERS if known else 0):
        word, start = match[0], match.start()
        if passage.text[start].isupper():
            named |= {Span(*match.span()): known[name] for name in _meant(word, known)}
        elif passage.text[start].islower():
            named |= {Span(*match.span()): known[word]} if word in known else {}
        else:  # No spaces set a Chinese name apart.
            places = {name: start + word.index(name) for name in known if name in word}
            named |= {Span(at, at + len(name)): known[name] for name, at in places.items()}
    return named


def _meant(word: str, names: Iterable[str]) -> list[str]:
    """The name that a capitalised word is, shortens or misspells."""
    alike = [name for name in names if name[0] == word[0]]
    shortened = [name for name in alike if len(word) >= _SHORTEST_NICKNAME and name.startswith(word)]
    return [min(shortened, key=len)] if shortened else get_close_matches(word, alike, 1, _SPELLING_LIKENESS)


def asked_dates(resources: Resources, index: RecallIndex, folded: str, today: date) -> list[DateMention]:
    mentions = find_dates(resources, folded[:_READ_CHARACTERS], today, prefer="past")
    if not mentions:
        return []
    last_day = date.fromordinal(int(index["day"].max()))
    if all(mention.first <= last_day for mention in mentions):
        return mentions
    # "In June", asked of a history that ended years ago, means a June within it. "Yesterday" does not move.
    then = {said.span: said for said in find_dates(resources, folded[:_READ_CHARACTERS], last_day, prefer="past")}
    return [
        earlier if now.first > last_day and (earlier := then.get(now.span)) and _same_date(earlier, now) else now
        for now in mentions
    ]


def _same_date(one: DateMention, other: DateMention) -> bool:
    return (one.first.month, one.first.day) == (other.first.month, other.first.day)


def date_fit(index: RecallIndex, mentions: list[DateMention]) -> Vector:
    """1 for a message from those days or about them, and a half for one from the week after."""
    day, first_day, last_day = index["day"], index["first_day"], index["last_day"]
    fit = np.zeros(len(day), np.float32)
    for mention in mentions:
        first, last = mention.first.toordinal(), mention.last.toordinal()
        said = (day >= first) & (day <= last)
        told = (first_day <= last) & (last_day >= first) & (last_day - first_day <= last - first + _DAYS_TO_TELL)
        near = (day >= first - 1) & (day <= last + _DAYS_TO_TELL)
        fit = np.maximum(fit, np.maximum(said | told, near * np.float32(0.5)))
    return fit


def priors_of(weights: Weights, index: RecallIndex, query: Query, speakers: set[int], dated: Vector | None) -> Vector:
    """For every row."""
    advice = weights.advice * query.intent.wants_advice
    by_mark = {
        Mark.ABOUT_SELF: weights.about_self + advice,
        Mark.STANCE: advice,
        Mark.QUESTION: weights.question,
        Mark.TIME: weights.time * query.intent.wants_time,
        Mark.SMALL_TALK: weights.small_talk,
        Mark.STATES_FACT: 0,
        Mark.OUTDATED: weights.outdated,
        Mark.ASSISTANT: weights.assistant * (-1 if query.intent.wants_reply else 1),
    }
    scores: Vector = (_HAS @ np.fromiter(by_mark.values(), np.float32)).take(index["marks"])
    # People open a conversation with their news.
    opens = (index["previous"] == NO_ROW) & ~has(index["marks"], Mark.SMALL_TALK | Mark.QUESTION)
    scores += opens * np.float32(weights.opening)
    if query.subjects:
        scores += shared_subjects(query.subjects, index.traces.subjects) * np.float32(weights.subject)
    for speaker in speakers:
        scores += (index["speaker"] == speaker) * np.float32(weights.speaker)
    if dated is not None:
        scores += dated * np.float32(weights.date)
    return scores
