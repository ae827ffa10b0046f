"""Sends check-ins as they fall due. Every worker runs one, and the store sees to it that each goes out once."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import TypeVar

from fastapi import FastAPI

from zhiji import Zhiji
from zhiji.integrations.push import Courier

log = logging.getLogger("zhiji")

T = TypeVar("T")

TICK_SECONDS = 30.0
_AT_ONCE = 4


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    stopping = asyncio.Event()
    task = asyncio.create_task(_run(app.state.z, Courier(app.state.z), stopping))
    try:
        yield
    finally:
        stopping.set()
        await task  # The store closes next, so what is under way must finish.


async def _run(z: Zhiji, courier: Courier, stopping: asyncio.Event) -> None:
    while not stopping.is_set():
        due = await _attempt(partial(z.due, delivering=False)) or []
        while due and not stopping.is_set():
            batch, due = due[:_AT_ONCE], due[_AT_ONCE:]
            await asyncio.gather(*(_attempt(partial(courier.send, user_id)) for user_id in batch))
        with suppress(TimeoutError):
            await asyncio.wait_for(stopping.wait(), TICK_SECONDS)


async def _attempt(job: Callable[[], T]) -> T | None:
    try:
        return await asyncio.to_thread(job)
    except Exception as error:  # noqa: BLE001 (one person's failure must not end everyone's check-ins)
        # The type alone: a message could quote the person.
        log.warning("A check-in failed with %s and will be tried again.", type(error).__name__)
        return None
