"""Uploads an export and imports it."""

import asyncio
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import IO, Annotated, Any

from fastapi import FastAPI, Query, Request
from starlette.exceptions import HTTPException

from zhiji.errors import InvalidInputError, ZhijiError
from zhiji.integrations.importing import Imported, import_history
from zhiji.server.auth import Me
from zhiji.server.rest.common import EventStream, api_router, event
from zhiji.user import User

router = api_router("import")

MAX_UPLOAD_BYTES = 8 * 2**30
_AT_ONCE = 2
_REPORT_SECONDS = 0.25
_FILE = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
_RAW_BODY: dict[str, Any] = {"requestBody": {"required": True, "content": _FILE}}

Name = Annotated[str, Query(max_length=255, description="The file's name, for messages and OpenClaw's daily files.")]


class _Job:
    """An import in a thread. It stops between two batches when it is no longer wanted."""

    def __init__(self, user: User, file: IO[bytes], name: str, room: asyncio.Semaphore) -> None:
        self.progress = {"done": 0, "total": 0}
        self.is_wanted = True
        self.task = asyncio.create_task(self._run(user, file, name, room))

    async def _run(self, user: User, file: IO[bytes], name: str, room: asyncio.Semaphore) -> Imported | ZhijiError:
        try:
            async with room:
                return await asyncio.to_thread(import_history, user, file, progress=self._report, name=name)
        except ZhijiError as error:
            return error
        finally:
            file.close()

    def _report(self, done: int, total: int) -> None:
        self.progress = {"done": done, "total": total}
        if not self.is_wanted:
            raise ZhijiError("The import was interrupted. Send the file again to resume it.")


class _Imports:
    """One at a time for each person, and only a few at once, so that they cannot fill the disk or the memory."""

    def __init__(self) -> None:
        self._jobs: dict[str, _Job | None] = {}
        self._room = asyncio.Semaphore(_AT_ONCE)

    async def start(self, request: Request, user: User, name: str) -> _Job:
        if user.id in self._jobs:
            raise HTTPException(429, "An import of this person's is under way. Wait for it to end.")
        self._jobs[user.id] = job = None
        try:
            self._jobs[user.id] = job = _Job(user, await _receive(request), name, self._room)
        finally:
            if job is None:
                del self._jobs[user.id]
        job.task.add_done_callback(lambda _: self._jobs.pop(user.id))
        return job

    async def stop(self) -> None:
        jobs = [job for job in self._jobs.values() if job]
        for job in jobs:
            job.is_wanted = False
        await asyncio.gather(*(job.task for job in jobs), return_exceptions=True)


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    app.state.imports = _Imports()
    yield
    await app.state.imports.stop()


@router.post("/import", openapi_extra=_RAW_BODY)
async def import_export(request: Request, me: Me, name: Name = "upload") -> Imported:
    """The body is the file itself: an export in any format that `zhiji import` takes, or a ZIP of one."""
    job: _Job = await request.app.state.imports.start(request, me, name)
    if isinstance(outcome := await asyncio.shield(job.task), ZhijiError):
        raise outcome
    return outcome


@router.post("/import/stream", response_class=EventStream, openapi_extra=_RAW_BODY)
async def stream_import(request: Request, me: Me, name: Name = "upload") -> EventStream:
    """The same, as server-sent events. Hanging up stops it, and sending the file again resumes it.

    Any number of `progress` (`done`, `total`; the total is 0 while the file is being read), and last either `done`
    (as from /api/import) or `error` (`code`, `message`).
    """
    return EventStream(_events(await request.app.state.imports.start(request, me, name)))


async def _receive(request: Request) -> IO[bytes]:
    """Into a file that has no name, so that not even a crash leaves it behind."""
    if request.headers.get("content-type", "").lower().startswith("multipart/"):
        raise InvalidInputError("Send the file itself as the body, not a form: curl --data-binary @FILE.")
    request.state.body_limit = MAX_UPLOAD_BYTES
    file, is_whole = tempfile.TemporaryFile(), False  # noqa: SIM115 (the job closes it)
    try:
        async for chunk in request.stream():
            await asyncio.to_thread(file.write, chunk)
        is_whole = True
    finally:
        if not is_whole:
            file.close()
    return file


async def _events(job: _Job) -> AsyncIterator[bytes]:
    try:
        while not job.task.done():
            await asyncio.wait([job.task], timeout=_REPORT_SECONDS)
            yield event("progress", job.progress)
    finally:
        job.is_wanted = False
    if isinstance(outcome := job.task.result(), ZhijiError):
        code = "invalid_input" if isinstance(outcome, InvalidInputError) else "import_stopped"
        yield event("error", {"code": code, "message": str(outcome)})
    else:
        yield event("done", outcome)
