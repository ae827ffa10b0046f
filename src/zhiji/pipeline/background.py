"""One thread for work that must not delay a reply. Its queue is in the store, so nothing is lost when it stops."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

log = logging.getLogger("zhiji")

Job = Callable[[str], object]


class Background:
    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(1, thread_name_prefix="zhiji")
        self._waiting: set[tuple[Job, str]] = set()
        self._lock = threading.Lock()
        self.closing = False

    def run(self, job: Job, user_id: str) -> None:
        with self._lock:
            if not self.closing and (job, user_id) not in self._waiting:
                self._waiting.add((job, user_id))
                self._pool.submit(self._run, job, user_id)

    def close(self) -> None:
        """Waits for the job under way and leaves the rest for next time."""
        with self._lock:
            self.closing = True
        self._pool.shutdown(cancel_futures=True)

    def _run(self, job: Job, user_id: str) -> None:
        with self._lock:
            self._waiting.discard((job, user_id))
        try:
            job(user_id)
        except Exception as error:  # noqa: BLE001 (nobody is waiting to be told, and the work stays queued)
            # The type alone: a message could quote the person.
            log.warning("Background work failed with %s and will be tried again.", type(error).__name__)
