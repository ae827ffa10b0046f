"""Replies that are being stored, which their person's next request waits for."""

import asyncio
from collections.abc import Callable

from starlette.concurrency import run_in_threadpool


class Pending:
    """Only this process can wait on these, so where others share the store a response must not end before them."""

    def __init__(self, *, is_shared: bool) -> None:
        self._is_shared = is_shared
        self._tasks: dict[asyncio.Task[None], str] = {}

    async def store(self, user_id: str, job: Callable[[], None]) -> None:
        """Returns as soon as the response may end. The job runs on even if the client leaves."""
        task = asyncio.create_task(run_in_threadpool(job))
        self._tasks[task] = user_id
        task.add_done_callback(self._tasks.pop)
        if self._is_shared:
            await asyncio.wait([task])

    async def settled(self, user_id: str | None = None) -> None:
        """Waits for one person's replies, or for everyone's."""
        if tasks := [task for task, owner in self._tasks.items() if user_id in (None, owner)]:
            await asyncio.wait(tasks)
