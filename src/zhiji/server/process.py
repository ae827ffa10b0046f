"""Starts the server, in one process or several."""

import gc
import os
import socket
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import uvicorn
from fastapi import FastAPI
from uvicorn.supervisors import Multiprocess

from zhiji.client import Zhiji
from zhiji.errors import InvalidInputError, StoreError, ZhijiError
from zhiji.models.cache import converted_folder
from zhiji.server.app import create_app
from zhiji.server.metrics import SHARED_FOLDER_VARIABLE
from zhiji.server.origins import is_loopback
from zhiji.server.proxy.clients import client_rules

_WORKER_PATIENCE_SECONDS = 120
_SHUTDOWN_SECONDS = 5
_LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"zhiji": {"level": "INFO"}},
}


def run(settings: dict[str, Any], host: str, port: int, workers: int, say: Callable[[str], None]) -> None:
    """Keys go to `say`, and never to the log."""
    with _listen(host, port) as listener:
        with Zhiji(**settings) as z:
            # Any download happens here, once, where it can be seen. A supervisor has no use for the loaded encoder.
            (_get_ready if workers == 1 else _fetch_encoders)(z)
            with suppress(StoreError):  # The greeting says so.
                if first_key := z.keys.first_owner_key():
                    say(f"Your personal key, shown only this once: {first_key}")
            announce = partial(say, _greeting(z, host, listener.getsockname()[1]))
        if workers > 1 and not z.settings.threads:  # Or each worker's encoder would take every core.
            settings = settings | {"threads": max((os.cpu_count() or 1) // workers, 1)}
        config = uvicorn.Config(
            partial(_worker_app, settings, host, workers),
            factory=True,
            workers=workers,
            ws="none",
            log_config=_LOGGING,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
            timeout_worker_healthcheck=_WORKER_PATIENCE_SECONDS,
        )
        if workers == 1:
            _Single(config, announce).run([listener])
            return
        with tempfile.TemporaryDirectory(prefix="zhiji-metrics-") as folder:
            os.environ[SHARED_FOLDER_VARIABLE] = folder
            _Several(config, listener, announce).run()


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=socket.SOMAXCONN
        )
    except OSError as error:
        raise InvalidInputError(f"Cannot listen: {error.strerror}. Choose another --host or --port.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _get_ready(z: Zhiji) -> None:
    z.warm_up()
    client_rules(z.resources)


def _fetch_encoders(z: Zhiji) -> None:
    settings = z.settings
    for name in filter(None, (settings.encoder, None if settings.recall_encoder_url else settings.recall_encoder)):
        converted_folder(name, settings.model_cache)


def _worker_app(settings: dict[str, Any], host: str, workers: int) -> FastAPI:
    z = Zhiji(**settings)
    _get_ready(z)
    app = create_app(z, host=host, workers=workers)
    gc.freeze()  # Or each full collection walks every rule and dictionary in the middle of someone's turn.
    return app


def _greeting(z: Zhiji, host: str, port: int) -> str:
    name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    url = f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}"
    model = z.chat_model()
    lines = [
        f"Chat model: {model.name or 'as the client names it'} at {model.url}"
        if model
        else "No chat model yet: connect one on the page, or restart with --upstream URL --model NAME.",
        f"Base URL for chat clients: {url}/v1",
    ]
    try:
        lines.append(f"Open the page, signed in: {url}/#key={z.keys.sign_in()}")
    except StoreError as error:
        lines.append(f"{error}. Until it can be written, chats are relayed without memory.")
    if not is_loopback(host):
        lines.append("Other machines can connect, over plain HTTP. Outside a network that you trust, put TLS in front.")
    return "\n".join([*lines, "Zhiji is ready. Ctrl-C stops it."])


class _Single(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, announce: Callable[[], None]) -> None:
        super().__init__(config)
        self._announce = announce

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        if self.started:
            self._announce()


class _Several(Multiprocess):
    def __init__(self, config: uvicorn.Config, listener: socket.socket, announce: Callable[[], None]) -> None:
        super().__init__(config, [listener])
        self._announce = announce

    def init_processes(self) -> None:
        super().init_processes()
        if all(process.wait_until_ready(_WORKER_PATIENCE_SECONDS) for process in self.processes):
            self._announce()
        elif not self.signal_queue:
            self.terminate_all()
            self.join_all()
            raise ZhijiError("A worker did not start. The log above says why.")
