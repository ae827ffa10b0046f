"""Makes it safe to fork with a store open. A child inherits locks and connections, but not the threads using them."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

T = TypeVar("T")

# New work gives way to a waiting fork for this long at most, since work that the fork waits for may depend on it.
_GIVE_WAY_SECONDS = 2

_changed = threading.Condition()
_busy: list[int] = []
_forking: list[int] = []
_before: WeakKeyDictionary[Any, Callable[[Any], None]] = WeakKeyDictionary()
_in_child: WeakKeyDictionary[Any, Callable[[Any], None]] = WeakKeyDictionary()


@contextmanager
def delaying_forks() -> Iterator[None]:
    """A fork by another thread waits for the block to end."""
    thread = threading.get_ident()
    with _changed:
        _changed.wait_for(lambda: not _forking or thread in _busy, _GIVE_WAY_SECONDS)
        _busy.append(thread)
    try:
        yield
    finally:
        with _changed:
            _busy.remove(thread)
            _changed.notify_all()


def before_fork(owner: T, action: Callable[[T], None]) -> None:
    """While `owner` lives, `action` runs before each fork, when no other thread is delaying it."""
    with _changed:
        _before[owner] = action


def in_forked_child(owner: T, action: Callable[[T], None]) -> None:
    with _changed:
        _in_child[owner] = action


def _prepare() -> None:
    thread = threading.get_ident()
    _changed.acquire()
    _forking.append(thread)
    _changed.wait_for(lambda: set(_busy) <= {thread})
    for owner, action in list(_before.items()):
        action(owner)


def _resume_parent() -> None:
    _forking.remove(threading.get_ident())
    _changed.notify_all()
    _changed.release()


def _resume_child() -> None:
    _forking.clear()
    _changed.notify_all()
    _changed.release()
    for owner, action in list(_in_child.items()):
        action(owner)


if hasattr(os, "register_at_fork"):
    # These take locks before a fork, which the work that is waited for here needs. The last to register runs first.
    for module in ("logging", "concurrent.futures.thread", "filelock"):
        import_module(module)
    os.register_at_fork(before=_prepare, after_in_parent=_resume_parent, after_in_child=_resume_child)
