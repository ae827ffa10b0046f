"""What every trial stands on: a folder, a key and a database of its own, and a tally of its checks."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from itertools import count
from pathlib import Path
from typing import Any, Self

from benchmarks.comparison.processes import isolate
from tests.postgres import Postgres, find_programs

DATABASES = ("sqlite", "postgresql")
MIB = 2**20


class Ground:
    """Without `postgres`, stores are SQLite."""

    def __init__(self, folder: Path, postgres: Postgres | None) -> None:
        self.folder, self.postgres = folder, postgres
        self.violations: list[str] = []
        self._numbers = count()

    @classmethod
    @contextmanager
    def of_its_own(cls, database: str) -> Iterator[Self]:
        if database == "postgresql" and not find_programs():
            raise SystemExit("This needs PostgreSQL's server programs, such as initdb.")
        with tempfile.TemporaryDirectory(prefix="zhiji-trial-") as folder:
            isolate(Path(folder))
            with closing(Postgres()) if database == "postgresql" else nullcontext() as postgres:
                yield cls(Path(folder), postgres)

    def new_store(self) -> str:
        return self.postgres.new_store() if self.postgres else str(self.folder / f"store-{next(self._numbers)}")

    def check(self, holds: object, claim: str) -> None:
        print(f"{'ok      ' if holds else 'VIOLATED'} {claim}", flush=True)
        if not holds:
            self.violations.append(claim)

    def check_none(self, faults: list[str], claim: str) -> None:
        self.check(not faults, f"{claim} ({len(faults)} against, such as: {faults[:3]})" if faults else claim)

    def note(self, text: str) -> None:
        print(f"         {text}", flush=True)


def rows_of(export: dict[str, Any]) -> set[str]:
    """An export's records, in a form that can be compared: their order is not promised."""
    tables = {kind: rows for kind, rows in export.items() if isinstance(rows, list)}
    return {
        json.dumps([kind, row], ensure_ascii=False, sort_keys=True) for kind, rows in tables.items() for row in rows
    }
