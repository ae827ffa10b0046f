"""Prints people's text as text: never as markup or terminal escapes."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

# Control characters but tab and line feed, and those that reorder a line.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def inert(text: str) -> str:
    """The escapes are JSON's, so JSON keeps its meaning."""
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def say(text: str = "", end: str = "\n") -> None:
    print(inert(text), end=end, flush=True)


def note(text: str) -> None:
    """For what is not the command's result."""
    print(inert(text), file=sys.stderr, flush=True)


def as_json_text(data: object) -> str:
    import msgspec

    return msgspec.json.format(msgspec.json.encode(data)).decode()


def report(data: object, text: str, as_json: bool) -> None:
    say(as_json_text(data) if as_json else text)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]], empty: str) -> str:
    """Aligned columns, one line a row, with nothing cut off."""
    from rich.cells import cell_len, set_cell_size

    cells = [[inert(" ".join(str("" if cell is None else cell).split())) for cell in row] for row in (headings, *rows)]
    if len(cells) == 1:
        return empty
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join([*map(set_cell_size, row[:-1], widths), row[-1]]).rstrip() for row in cells)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Gives a `progress(done, total)` function. The bar shows only on a terminal."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(escape(inert(label)), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total or None)
