"""Sets Zhiji up in .venv and runs it. Needs only Python 3.11 or later.

python3 run.py serve [OPTIONS]   start the server; any other zhiji command works the same way
python3 run.py test [OPTIONS]    lint, type-check and test; options go to pytest
python3 run.py live [OPTIONS]    both of the following
python3 run.py live models       test against a real chat model and the original encoder; installs PyTorch apart
python3 run.py live clients      test with real SDKs and chat clients, installed apart; needs Node.js 24.16 or later
"""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
REFERENCE_PACKAGES = ["torch==2.13.0", "sentence-transformers", "transformers[serving]", "pillow", "requests"]
# The versions that docs/chat-clients.md names.
SDK_PACKAGES = [
    "openai-agents==0.30.0",
    "pydantic-ai-slim[openai,anthropic]==2.85.0",
    "langchain==1.7.1",
    "langchain-openai==1.8.11",
    "langchain-anthropic==1.9.3",
]
NODE_PACKAGES = ["ai@7.1.21", "@ai-sdk/openai@4.0.145", "@ai-sdk/anthropic@4.0.129", "zod@4", "openclaw@2026.9.6"]
OPEN_WEBUI = "open-webui==0.12.4"
# Open WebUI starts without these, which serve its local models and would take several gigabytes.
LOCAL_MODELS = re.compile("accelerate|faster-whisper|opencv|rapidocr|sentence-transformers|transformers")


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


def install_models() -> None:
    os.environ["TORCH_PYTHON"] = str(environment(".venv-torch", REFERENCE_PACKAGES) / "python")


def install_clients() -> None:
    npm = shutil.which("npm") or sys.exit("The Vercel AI SDK and OpenClaw need Node.js 24.16 or later, with npm.")
    os.environ["NODE_FOLDER"] = str(ROOT / ".venv-node")
    run(npm, "install", "--prefix", ROOT / ".venv-node", "--no-audit", "--no-fund", *NODE_PACKAGES)
    os.environ["SDK_PYTHON"] = str(environment(".venv-sdks", SDK_PACKAGES) / "python")
    programs = environment(".venv-webui", ["--no-deps", OPEN_WEBUI])
    listing = "import importlib.metadata as m; print(*m.requires('open-webui'), sep='\\n')"
    needed = subprocess.check_output([programs / "python", "-c", listing], text=True).splitlines()
    light = [line for line in needed if "extra ==" not in line and not LOCAL_MODELS.match(line)]
    os.environ["OPEN_WEBUI"] = str(environment(".venv-webui", ["--no-warn-conflicts", *light]) / "open-webui")


def live(options: list[str]) -> None:
    parts = {"models": install_models, "clients": install_clients}
    chosen = [options.pop(0)] if options and options[0] in parts else list(parts)
    for part in chosen:
        parts[part]()
    files = [f"tests/live/test_real_{part}.py" for part in chosen]
    run(environment(".venv", ["--editable", ".[dev]"]) / "pytest", "-m", "live", *files, *options)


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
