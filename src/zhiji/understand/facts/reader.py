"""The claims of one message."""

from collections.abc import Sequence

from zhiji.resources import Resources
from zhiji.understand.claims import Claim
from zhiji.understand.facts.clauses import clauses
from zhiji.understand.facts.ledger import Ledger
from zhiji.understand.facts.reading import Reading
from zhiji.understand.lasting import LastingReader
from zhiji.understand.passage import Context, Passage
from zhiji.understand.voice import own_words


class FactReader:
    """Pure: the same passage and context always give the same claims, in the order in which they were said."""

    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self._lasting = LastingReader(resources)

    def read(self, passage: Passage, context: Context, just_said: Sequence[Claim] = ()) -> list[Claim]:
        """`just_said` is what their previous message gave, which "I meant Cara" or "just kidding" takes back."""
        ledger = Ledger(self._resources, passage, self._lasting)
        reading = Reading(self._resources, passage, context, ledger, just_said)
        reading.read(list(clauses(self._resources, passage, own_words(self._resources, passage))))
        return ledger.claims()
