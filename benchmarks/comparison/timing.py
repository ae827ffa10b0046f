"""Wall-clock timing."""

import time
from collections.abc import Callable, Iterable
from statistics import median
from typing import Any


def milliseconds(call: Callable[..., object], *arguments: Any) -> float:
    began = time.perf_counter()
    call(*arguments)
    return (time.perf_counter() - began) * 1000


def median_milliseconds(call: Callable[[Any], object], inputs: Iterable[Any]) -> float:
    return median(milliseconds(call, one) for one in inputs)


def require(is_done: object, work: str) -> None:
    """A call that skips its work is fast, so a figure stands only once the work is seen to be done."""
    if not is_done:
        raise RuntimeError(f"No figure, since this did not hold: {work}.")
