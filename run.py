"""Sets Zhiji up in .venv and runs it. Needs only Python 3.11 or later.

python3 run.py serve [OPTIONS]   start the server; any other zhiji command works the same way
python3 run.py test [OPTIONS]    lint, type-check and test; options go to pytest
python3 run.py live              test against a real chat model and the original encoder; installs PyTorch apart
"""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
REFERENCE_PACKAGES = ["torch==2.13.0", "sentence-transformers", "transformers[serving]", "pillow", "requests"]


def environment(name: str, requirements: list[str]) -> Path:
    """Returns its folder of programs. It is installed again only when the requirements have changed."""
    folder = ROOT / name
    programs = folder / ("Scripts" if os.name == "nt" else "bin")
    wanted = "\n".join([(ROOT / "pyproject.toml").read_text(encoding="utf-8"), *requirements])
    stamp = folder / f"installed-{hashlib.sha256(wanted.encode()).hexdigest()[:16]}"
    if not stamp.exists():
        print(f"Installing into {folder} ...", file=sys.stderr, flush=True)
        if not shutil.which("pip", path=programs):
            venv.create(folder, with_pip=True, symlinks=os.name != "nt")  # As `python -m venv` does.
        run(programs / "python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *requirements)
        stamp.touch()
    return programs


def run(*command: object) -> None:
    if status := subprocess.call([str(word) for word in command], cwd=ROOT):
        sys.exit(status)


def test(options: list[str]) -> None:
    programs = environment(".venv", ["--editable", ".[dev]"])
    run(programs / "ruff", "check", ".")
    run(programs / "ruff", "format", "--check", ".")
    run(programs / "mypy")
    run(programs / "lint-imports")
    run(programs / "pytest", "--numprocesses=auto", "--maxprocesses=4", *options)


def live(options: list[str]) -> None:
    os.environ["TORCH_PYTHON"] = str(environment(".venv-torch", REFERENCE_PACKAGES) / "python")
    run(environment(".venv", ["--editable", ".[dev]"]) / "pytest", "-m", "live", "tests/live", *options)


def zhiji(arguments: list[str]) -> None:
    program = str(environment(".venv", ["--editable", ".[mcp,postgres,push]"]) / "zhiji")
    if os.name == "nt":
        sys.exit(subprocess.call([program, *arguments]))
    os.execv(program, [program, *arguments])  # Signals then reach the server itself.


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036 (this is what an older Python is told)
        sys.exit("Zhiji needs Python 3.11 or later.")
    command, *options = sys.argv[1:] or sys.exit(__doc__)
    if command == "test":
        test(options)
    elif command == "live":
        live(options)
    else:
        zhiji([command, *options])
