"""Finds data files: in the user's own folder first, then in the package."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import msgspec

from zhiji.errors import InvalidInputError

# Each feature keeps its files in a folder of its own. Their names are unique, so one folder can override them all.
PACKAGED = sorted(Path(__file__).parent.glob("*/data"))

T = TypeVar("T")


@dataclass(frozen=True)
class Resources:
    """Hashable, so that what is compiled from the files can be cached with `functools.cache`."""

    overrides: Path | None = None

    @property
    def folders(self) -> list[Path]:
        return [self.overrides, *PACKAGED] if self.overrides else PACKAGED

    def path(self, name: str) -> Path:
        return next((folder / name for folder in self.folders if (folder / name).is_file()), Path(name))

    def load(self, name: str, shape: type[T]) -> T:
        """Reads one TOML file and checks it against `shape`."""
        path = self.path(name)
        try:
            return msgspec.convert(tomllib.loads(path.read_text(encoding="utf-8-sig")), shape)
        except (OSError, ValueError, msgspec.ValidationError) as error:
            raise InvalidInputError(f"Cannot use the data file {path}: {error}") from error

    def load_all(self, folder: str, shape: type[T]) -> dict[str, T]:
        """Reads every TOML file of a folder, by stem."""
        stems = {path.stem for root in self.folders for path in (root / folder).glob("*.toml")}
        return {stem: self.load(f"{folder}/{stem}.toml", shape) for stem in sorted(stems)}
