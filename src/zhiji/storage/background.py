"""A thread for work that must not delay a reply. Its queue is in the store, so nothing is lost when it stops."""

import logging
import threading
from collections.abc import Callable, Hashable

from zhiji.storage.forks import in_forked_child

log = logging.getLogger("zhiji")

_Task = tuple[Callable[..., object], tuple[Hashable, ...]]


class Background:
    """`patience` is how long closing waits for the job under way. None waits it out, at exit too."""

    def __init__(self, patience: float | None = None) -> None:
        self._patience = patience
        self.closing = False
        self._start_idle()
        in_forked_child(self, Background._start_idle)

    def _start_idle(self) -> None:
        """In a forked child too: the thread is the parent's, and goes on there with the waiting jobs."""
        self._waiting: dict[_Task, None] = {}
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None

    def run(self, job: Callable[..., object], *arguments: Hashable) -> None:
        """A job that is already waiting with these arguments is not queued twice."""
        with self._lock:
            self._waiting[job, arguments] = None
            if self._thread is None and not self.closing:
                self._thread = threading.Thread(target=self._work, name="zhiji", daemon=self._patience is not None)
                self._thread.start()

    def close(self) -> None:
        with self._lock:
            self.closing, thread = True, self._thread
        if thread:
            thread.join(self._patience)

    def _work(self) -> None:
        while task := self._next():
            job, arguments = task
            try:
                job(*arguments)
            except Exception as error:  # noqa: BLE001 (nobody is waiting to be told, and the work stays queued)
                # The type alone: a message could quote the person.
                log.warning("Background work failed with %s and will be tried again.", type(error).__name__)

    def _next(self) -> _Task | None:
        with self._lock:
            task = next(iter(self._waiting), None)
            if task is None or self.closing or not threading.main_thread().is_alive():
                self._thread = None
                return None
            del self._waiting[task]
            return task
