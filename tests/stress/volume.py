"""A small disk of one's own that can be filled or made read-only."""

import errno
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

_SIZE = "48m"
_ROOM_FOR_A_LOG = 32 * 1024


class Volume:
    """A tmpfs where mounting is allowed. Elsewhere it is a plain folder, with file modes and a file-size limit."""

    def __init__(self, path: Path) -> None:
        self.path = path
        path.mkdir(mode=0o755)
        mount = ["mount", "-t", "tmpfs", "-o", f"size={_SIZE}", "tmpfs", path]
        self.is_mounted = subprocess.run(mount, capture_output=True, check=False).returncode == 0

    def close(self) -> None:
        if self.is_mounted:
            subprocess.run(["umount", "--lazy", self.path], check=True)

    @contextmanager
    def full(self, writer: psutil.Process) -> Iterator[None]:
        if not self.is_mounted:
            limits = writer.rlimit(psutil.RLIMIT_FSIZE)
            writer.rlimit(psutil.RLIMIT_FSIZE, (_ROOM_FOR_A_LOG, limits[1]))
            yield
            writer.rlimit(psutil.RLIMIT_FSIZE, limits)
            return
        filler = self.path / "filler"
        with filler.open("wb", buffering=0) as file:
            try:
                while True:
                    file.write(bytes(2**20))
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise
        yield
        filler.unlink()

    def set_writable(self, writable: bool) -> None:
        if self.is_mounted:
            subprocess.run(["mount", "-o", f"remount,{'rw' if writable else 'ro'}", self.path], check=True)
            return
        for path in self.path.rglob("*"):
            path.chmod(0o700 if writable else 0o500)
