"""Runs one measurement in a fresh process, in Zhiji's environment or the peers'. As a script, it is that process."""

import json
import os
import subprocess
import sys
import sysconfig
import tempfile
import venv
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[2]
_REQUIREMENTS = Path(__file__).with_name("requirements.txt")
_MACHINE_SETTINGS = ("ZHIJI_MODEL_CACHE", "ZHIJI_THREADS")
_QUIET = {
    "ANONYMIZED_TELEMETRY": "False",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "LANGSMITH_TRACING": "false",
    "MEM0_TELEMETRY": "False",
}


def default_cache() -> Path:
    import platformdirs

    return platformdirs.user_cache_path("zhiji-benchmarks")


def isolate(cache: Path) -> None:
    """Keeps the user's own settings, keys and stores away from this process and its children."""
    cache.mkdir(parents=True, exist_ok=True)
    for name in list(os.environ):
        if name.startswith(("ZHIJI_", "MEMPAL", "MEM0_")) and name not in _MACHINE_SETTINGS:
            del os.environ[name]
    folders = {"ZHIJI_CONFIG_DIR": "config", "MEM0_DIR": "mem0", "MEMPALACE_CONFIG_DIR": "mempalace"}
    os.environ.update(_QUIET, ZHIJI_FOCUS="never", ZHIJI_DEEPEN="false")
    os.environ.update({name: str(cache / folder) for name, folder in folders.items()})


def _path_in(environment: Path, name: str) -> Path:
    return Path(sysconfig.get_path(name, "venv", {"base": str(environment), "platbase": str(environment)}))


def peer_environment(cache: Path) -> Path:
    folder = cache / f"peers-{sys.implementation.cache_tag}"
    installed = folder / _REQUIREMENTS.name
    if not installed.exists() or installed.read_bytes() != _REQUIREMENTS.read_bytes():
        print(f"Installing the peers in {folder}", file=sys.stderr)
        venv.create(folder, with_pip=True)
        install = [_path_in(folder, "scripts") / "python", "-m", "pip", "install", "--quiet", "-r", _REQUIREMENTS]
        subprocess.run(install, check=True, stdout=sys.stderr)
        installed.write_bytes(_REQUIREMENTS.read_bytes())
    return folder


def measure(
    task: Callable[..., Any], *arguments: Any, inside: Path | None = None, borrowing: Path | None = None
) -> Any:
    """`inside` is an environment to run in. `borrowing` is one that only supplies what this one lacks."""
    python = _path_in(inside, "scripts") / "python" if inside else sys.executable
    spare = [str(_path_in(borrowing, "purelib"))] if borrowing else []
    print("Measuring", task.__name__, *(one for one in arguments if isinstance(one, str)), file=sys.stderr)
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder) / "result.json"
        order = json.dumps([task.__module__, task.__name__, arguments, spare, result], default=str)
        subprocess.run([python, "-m", __name__, order], check=True, cwd=ROOT, stdout=sys.stderr)
        return json.loads(result.read_bytes())


def _obey(module: str, task: str, arguments: list[Any], spare: list[str], result: str) -> None:
    sys.path += spare
    Path(result).write_text(json.dumps(getattr(import_module(module), task)(*arguments)), encoding="utf-8")


if __name__ == "__main__":
    _obey(*json.loads(sys.argv[1]))
