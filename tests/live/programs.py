"""Other people's programs, which `python3 run.py live` installs."""

import os
import socket
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest

from serving import wait_for

PATIENCE = 900


def installed(variable):
    if variable not in os.environ:
        pytest.fail(f"{variable} is not set. `python3 run.py live` installs the program and sets it.")
    return Path(os.environ[variable])


@contextmanager
def serving(command, **options):
    """Runs a server that takes `--host` and `--port` and has `/health`, and gives its URL."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"

    def is_up():
        assert process.poll() is None, f"{command[0]} has stopped"
        with suppress(httpx.TransportError):
            return httpx.get(f"{url}/health").is_success

    with subprocess.Popen([*command, "--host", "127.0.0.1", "--port", str(port)], **options) as process:
        try:
            wait_for(is_up, patience=PATIENCE)
            yield url
        finally:
            process.terminate()
