"""Each trial at its smallest. docs/deployment.md has the commands for the full ones."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from talking import believed
from tests.stress import carving, fuzz
from tests.stress.ground import Ground
from zhiji import Zhiji
from zhiji.errors import StoreError
from zhiji.storage.database import Database

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the trials use Linux's process controls")

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    "command",
    [
        "kills --kills 4 --imported 3",
        "sharing --commands 1 --deletions 1",
        "load --people 10 --streams 4 --most-turns 30 --cache-mb 1 --database postgresql",
        "faults --database postgresql",
        "oversize --characters 200 --messages 1000 --inflated-mb 40",
    ],
)
def test_a_small_trial_holds(command, request):
    if "postgresql" in command:
        request.getfixturevalue("postgres")  # It skips the test where there is none.
    trial = subprocess.run(
        [sys.executable, "-m", "tests.stress", *command.split()], cwd=ROOT, capture_output=True, text=True
    )
    assert trial.returncode == 0 and trial.stdout.count("ok  ") >= 2, trial.stdout + trial.stderr


def test_nothing_forgotten_can_be_carved_out(tmp_path):
    carving.run(ground := Ground(tmp_path, None), messages=6)
    assert ground.violations == []


def test_a_short_fuzz_finds_nothing(tmp_path):
    fuzz.run(ground := Ground(tmp_path, None), cases=8)
    assert ground.violations == []


def test_carving_finds_what_a_plain_deletion_would_leave(tmp_path, monkeypatch):
    monkeypatch.setattr(Database, "empty_log", lambda database: True)
    carving.run(ground := Ground(tmp_path, None), messages=2)
    assert {"after forget, it is not", "after erase, it is not"} <= set(ground.violations)


def test_a_read_only_store_is_read_and_then_written_again(store, monkeypatch):
    with Zhiji(store) as z:
        z.user("mei").turn("I live in Oslo")
    with monkeypatch.context() as patch:
        patch.setattr("os.access", lambda *asked, **how: False)  # Root would ignore file modes.
        z = Zhiji(store)
        assert believed(z.user("mei"), "home") == ["Oslo"]
        with pytest.raises(StoreError, match="readonly"):
            z.user("mei").pause()
    with z:
        z.user("mei").pause()
        assert z.user("mei").standing().paused


def test_a_clean_up_that_a_reader_held_up_is_finished_by_a_later_write(store, monkeypatch):
    monkeypatch.setattr("zhiji.storage.database._LOCK_WAIT_SECONDS", 0)
    monkeypatch.setattr("zhiji.storage.store._SCRUB_BACKOFF", 0)
    with Zhiji(store) as z, closing(sqlite3.connect(z._parts.store.database.path)) as backup:

        def is_recoverable():
            return any(b"Oslo" in row for row in carving.readable_records(Path(store), "mei", z._parts.store.keyring))

        z.user("mei").turn("I live in Oslo")
        backup.executescript("BEGIN; SELECT count(*) FROM zhiji_records;")
        z.user("mei").erase()
        assert is_recoverable()
        backup.rollback()
        z.user("ana").pause()
        assert not is_recoverable()
