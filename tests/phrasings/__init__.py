"""Ways of saying things, grouped by how they should be read."""

import tomllib
from pathlib import Path


def phrasings(name):
    """Pairs of a reading and the texts that should give it."""
    return list(tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text(encoding="utf-8")).items())
