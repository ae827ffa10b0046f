import json
import os
import shutil
import sqlite3
from contextlib import closing
from datetime import timedelta

import msgspec
import pytest
import sqlalchemy as sa
from alembic import command

from first_format import CONTENTS_FILE, START, STORE_FILE, THROWAWAY_KEY
from talking import believed, file_bytes, rows
from zhiji import Zhiji
from zhiji.errors import StoreError
from zhiji.settings import load_settings
from zhiji.storage.database import Database
from zhiji.storage.formats import upgrade
from zhiji.storage.keyring import Keyring

pytestmark = pytest.mark.both_databases

CONTENTS = json.loads(CONTENTS_FILE.read_bytes())


@pytest.fixture
def unopened(store, tmp_path, monkeypatch):
    """The fixture, still in its format, in the kind of database under test."""
    (folder := tmp_path / "store").mkdir()
    copy = shutil.copy(STORE_FILE, folder)
    if "://" not in store:
        return store
    with closing(Database(store)) as target, target.changing_schema() as connection, monkeypatch.context() as patch:
        patch.setattr(command, "upgrade", lambda config, _, upgrade=command.upgrade: upgrade(config, "0001"))
        upgrade(connection, None)
        with closing(sqlite3.connect(copy)) as source:
            source.row_factory = sqlite3.Row
            for name in ("zhiji_store", "zhiji_people", "zhiji_records"):
                table = sa.Table(name, sa.MetaData(), autoload_with=connection)
                connection.execute(table.insert(), list(map(dict, source.execute(f"SELECT * FROM {name}"))))
    return store


@pytest.fixture
def old(unopened):
    with Zhiji(unopened, key=THROWAWAY_KEY, deepen=False, focus="never") as z:
        yield z


def within(now, then):
    """`now` without the fields that have been added since `then`."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: within(now.get(name), value) for name, value in then.items()}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(within, now, then))
    return now


def by_id(export):
    return {kind: {row.get("id"): row for row in rows} for kind, rows in export.items() if isinstance(rows, list)}


def test_every_record_of_the_first_format_is_still_read(old):
    assert old.users() == sorted(CONTENTS["people"])
    for name, export in CONTENTS["people"].items():
        assert within(by_id(old.user(name).export()), by_id(export)) == by_id(export)
    assert old.keys.find(CONTENTS["server_key"]).user == "mei"
    assert old.chat_model().name == "a-model"


def add_paused_turn(store):
    """Gives everyone a turn with no message, as the first format kept them, and returns the sealed values."""
    keyring, added = Keyring(load_settings(key=THROWAWAY_KEY)), []
    turn = {
        "id": "77",
        "number": 77,
        "brief_id": "b",
        "at": START,
        "session": "s",
        "brief": {"text": "Sad", "mood": {}},
    }
    insert = sa.text("INSERT INTO zhiji_records VALUES (:person, :slot, 1, :sealed)")
    with closing(Database(store)) as database, database.writing() as connection:
        people = connection.execute(sa.text("SELECT id, master_key_id, wrapped_key FROM zhiji_people")).all()
        for person, key_id, wrapped in people:
            slot = (key := keyring.unwrap(key_id, wrapped, person)).fingerprint("turns/77")
            added.append(key.seal(msgspec.msgpack.encode(("turns", "77", msgspec.msgpack.encode(turn))), slot))
            connection.execute(insert, {"person": person, "slot": slot, "sealed": added[-1]})
    return added


def test_turns_without_a_message_are_removed_without_a_trace(unopened):
    added = add_paused_turn(unopened)
    with Zhiji(unopened, key=THROWAWAY_KEY) as z:
        for name, export in CONTENTS["people"].items():
            assert by_id(z.user(name).export())["turns"].keys() == by_id(export)["turns"].keys()
        left = b"".join(sealed for (sealed,) in rows(z, "SELECT sealed FROM zhiji_records"))
        left += b"" if "://" in unopened else file_bytes(unopened)
        assert not any(sealed[:16] in left or sealed[-16:] in left for sealed in added)


def test_an_old_store_that_is_read_only_says_what_it_needs(unopened, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(StoreError, match=r"must be upgraded .* write access"):
        patch.setattr("os.access", lambda path, mode: mode != os.W_OK)  # Root would ignore file modes.
        patch.setenv("PGOPTIONS", "-c default_transaction_read_only=on")
        Zhiji(unopened, key=THROWAWAY_KEY)
    with Zhiji(unopened, key=THROWAWAY_KEY) as z:
        assert z.users() == sorted(CONTENTS["people"])


def test_its_people_are_recalled_and_go_on_talking(old):
    mei, at = old.user("mei"), START + timedelta(days=5)
    assert "Oslo" in mei.recall("Which city is my home?", at=at)[0].text
    assert "花生" in mei.turn("周末吃什么？", at=at).text
    mei.turn("I moved to Bergen", at=at)
    assert believed(mei, "home") == ["Bergen"]
    assert old.user("小美").recall("我住在哪里？", at=at)[0].text == "我住在青岛"
    assert "pilot" not in old.user("restored").turn("What is my job?", at=at).text
