"""Writes files into OpenClaw's folders, and overwrites nothing silently."""

import os
import shlex
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from zhiji.errors import InvalidInputError
from zhiji.resources import Resources


def skill_text(resources: Resources, options: list[str]) -> str:
    """`options` are added to each of its commands."""
    text = resources.path("openclaw/SKILL.md").read_text(encoding="utf-8-sig")
    return text.replace("{options}", "".join(f"{shlex.quote(option)} " for option in options)).replace(" \n", "\n")


def write_files(folder: Path, texts: Mapping[str, str], *, force: bool = False) -> list[str]:
    """Returns a line for each file. One that differs stops them all, or with `force` is first kept as a backup."""
    contents = {folder.expanduser() / name: text.encode() for name, text in texts.items()}
    differing = [path for path, content in contents.items() if path.exists() and path.read_bytes() != content]
    if differing and not force:
        raise InvalidInputError(
            f"{differing[0]} exists and differs, so nothing was written. With --force, it is kept as a .bak file."
        )
    lines = []
    for path, content in contents.items():
        if path in differing:
            lines.append(f"Kept the old file as {path.rename(_unused_backup(path))}.")
        if path.exists():
            lines.append(f"{path} is up to date.")
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "xb", opener=partial(os.open, mode=0o600)) as file:
            file.write(content)
        lines.append(f"Wrote {path}.")
    return lines


def _unused_backup(path: Path) -> Path:
    while path.exists():
        path = path.with_name(f"{path.name}.bak")
    return path
