"""Text that the proxy needs between two requests. It stays in this process, for an hour, and is never written."""

import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Generic, TypeVar

from cachetools import TTLCache

T = TypeVar("T")

_MOST_BYTES = 64 * 2**20
_SECONDS = 3600
_BYTES_PER_ENTRY = 500


class Held(Generic[T]):
    def __init__(self, size: Callable[[T], int]) -> None:
        self._cache: TTLCache[Hashable, T] = TTLCache(
            _MOST_BYTES, _SECONDS, getsizeof=lambda value: _BYTES_PER_ENTRY + size(value)
        )
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> T | None:
        with self._lock:
            return self._cache.get(key)

    def put(self, key: Hashable, value: T) -> None:
        with self._lock, suppress(ValueError):  # It is larger than the whole cache.
            self._cache[key] = value
