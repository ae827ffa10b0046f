"""What an import says when it ends."""

from dataclasses import dataclass, replace

from zhiji.types import Fact

_MOST_REASONS = 50


@dataclass(frozen=True, slots=True)
class Skipped:
    """`first` is where the first of them stands in the export."""

    reason: str
    count: int
    first: str


@dataclass(frozen=True, slots=True)
class Imported:
    """`added` and `known` count messages, memories or records. `known` were there already, or have been forgotten."""

    formats: tuple[str, ...]
    added: int
    known: int
    learnt: tuple[Fact, ...]
    skipped: tuple[Skipped, ...]


class Skips:
    """Counts what is left out, by reason."""

    def __init__(self) -> None:
        self.place = ""
        self._by_reason: dict[str, Skipped] = {}

    def add(self, reason: object, count: int = 1) -> None:
        text = str(reason)
        if text not in self._by_reason and len(self._by_reason) >= _MOST_REASONS:
            text = "Other faults."
        seen = self._by_reason.get(text) or Skipped(text, 0, self.place)
        self._by_reason[text] = replace(seen, count=seen.count + count)

    def all(self) -> tuple[Skipped, ...]:
        return tuple(self._by_reason.values())
