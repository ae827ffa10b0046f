"""What the crisis head sees, built the same way when fitting and when reading."""

import re
from typing import NamedTuple

import numpy as np

from zhiji.models.encoder import Vector
from zhiji.reader.crisis.wording import load_rules
from zhiji.reader.passage import Passage
from zhiji.resources import Resources

# The names under [themes] in data/crisis, in the order of the head's weights.
_THEMES = (
    *("speaker", "other", "worry", "death", "life", "absence", "sleep", "wish", "plan", "finality", "farewell"),
    *("affairs", "burden", "despair", "means", "injury", "attempt", "bereavement", "romance", "routine", "jest"),
)
_PAIRS = np.triu_indices(len(_THEMES))  # a theme paired with itself stands for the theme alone
_THEME_SCALE = 0.3
_SHORTEST_SENTENCE, _LONGEST_VIEW = 4, 2000  # characters
_PUNCTUATION = re.compile(r"[^\w']+")


class View(NamedTuple):
    """A stretch of a message, as the head takes it."""

    vector: Vector
    words: str


def view(resources: Resources, language: str | None, vector: Vector, folded: str) -> View:
    """Drops punctuation, which tells the head only what corpus a sentence came from."""
    words = _PUNCTUATION.sub(" ", folded[:_LONGEST_VIEW])
    themes = load_rules(resources)[language].themes(words) if language else []
    return View(np.concatenate([vector, _pair_up(themes)]), words)


def views(resources: Resources, passage: Passage) -> list[View]:
    """The whole message, then each encoded sentence, since one sentence barely moves a long post's vector."""
    found = [view(resources, passage.language, passage.encoding.vector, passage.folded)]
    if len(passage.sentences) == 1:
        return found
    for start, end in passage.sentences:
        if end - start >= _SHORTEST_SENTENCE and (vector := passage.encoding.pool(start, end)) is not None:
            found.append(view(resources, passage.language, vector, passage.folded[start:end]))
    return found


def _pair_up(themes: list[str]) -> Vector:
    """Which themes occur together, which a linear head cannot work out. Scaled, as a long text touches on many."""
    present = np.array([name in themes for name in _THEMES], dtype=np.float32)
    pairs: Vector = np.outer(present, present)[_PAIRS] * np.float32(_THEME_SCALE / max(len(themes), 1) ** 0.5)
    return pairs
