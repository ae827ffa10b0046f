import logging
import sqlite3
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from talking import Reply, believed, file_bytes, rows, stored, talk
from zhiji import Zhiji
from zhiji.errors import InvalidInputError, MasterKeyError, StoreError
from zhiji.storage import tables
from zhiji.storage.keyring import new_key_text


@pytest.fixture
def key_file(tmp_path, monkeypatch):
    monkeypatch.setenv("ZHIJI_CONFIG_DIR", str(tmp_path / "配置"))
    return tmp_path / "配置" / "master.key"


def test_no_text_or_id_reaches_the_files_or_the_log(store, caplog):
    caplog.set_level(logging.DEBUG)
    words = ["Marguerite", "shellfish", "青岛", "lighthouse", "mei@example.com"]
    with Zhiji(store) as z:
        steps = ["I'm Marguerite and I'm allergic to shellfish", Reply("Like the lighthouse."), "我住在青岛"]
        talk(z.user("mei@example.com"), *steps)
        on_disk = file_bytes(store)
        assert all(word in stored(z.user("mei@example.com")) for word in words)
    on_disk += file_bytes(store) + caplog.text.encode()
    assert [word for word in words if word.encode() in on_disk] == []


@pytest.mark.both_databases
def test_people_with_similar_ids_see_only_their_own(z):
    homes = {
        "mei_1": "Oslo",
        "mei-1": "Lima",
        "mei_10": "Cork",
        "mei@example.com": "Perth",
        "小美": "Turin",
        "MEI_1": "Graz",
    }
    for name, home in homes.items():
        z.user(name).turn(f"I live in {home}")
    for name, home in homes.items():
        seen = stored(z.user(name)) + z.user(name).turn("Where do I live?").text
        assert [city for city in homes.values() if city in seen] == [home]
    assert z.users() == sorted(homes)


@pytest.mark.parametrize("name", ["", "  ", None, "a\ud800"])
def test_an_empty_or_broken_id_is_refused(z, name):
    with pytest.raises(InvalidInputError, match="user id"):
        z.user(name)


@pytest.mark.both_databases
def test_reading_about_a_stranger_stores_nothing(z):
    assert z.user("nobody").facts() == z.user("nobody").recall("anything") == z.users() == []


def test_the_key_file_is_private_and_outside_the_store(store, key_file):
    Zhiji(store).close()
    assert stat.S_IMODE(key_file.stat().st_mode) == 0o600
    assert key_file.read_text().strip().encode() not in file_bytes(store)


@pytest.mark.parametrize("key", [None, new_key_text(), "not a key"], ids=["missing", "wrong", "malformed"])
def test_a_bad_key_is_refused_and_changes_nothing(store, key_file, key):
    with Zhiji(store) as z:
        z.user("mei").turn("I live in Oslo")
    right = key_file.read_text()
    key_file.unlink()
    before = file_bytes(store)
    with pytest.raises(MasterKeyError, match="master key"):
        Zhiji(store, key=key)
    assert not key_file.exists()
    assert file_bytes(store) == before
    with Zhiji(store, key=right) as z:
        assert believed(z.user("mei"), "home") == ["Oslo"]


def test_a_store_from_a_newer_version_is_refused_untouched(store):
    Zhiji(store).close()
    with closing(sqlite3.connect(Path(store) / "zhiji.db")) as database, database:
        database.execute("UPDATE zhiji_format SET version_num = '9999'")
    before = file_bytes(store)
    with pytest.raises(StoreError, match="newer Zhiji"):
        Zhiji(store)
    assert file_bytes(store) == before


@pytest.mark.both_databases
def test_the_migrations_build_the_declared_schema(z):
    with z.core.store.database.reading() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": tables.VERSION_TABLE})
        assert compare_metadata(context, tables.metadata) == []


@pytest.mark.both_databases
def test_an_altered_record_is_noticed(store):
    with Zhiji(store) as z:
        z.user("mei").turn("I live in Oslo")
        (sealed,) = rows(z, "SELECT sealed FROM zhiji_records LIMIT 1")[0]
        with z.core.store.database.writing() as connection:
            connection.execute(sa.update(tables.records).values(sealed=sealed))
    with Zhiji(store) as z, pytest.raises(StoreError, match="damaged"):
        z.user("mei").facts()


@pytest.mark.both_databases
def test_a_failed_call_changes_nothing_on_disk_or_in_memory(mei):
    mei.turn("I live in Oslo")
    before = mei.export()
    with pytest.raises(InvalidInputError, match="which day"):
        mei.people.add("Ravi", "friend", birthday="whenever")
    assert mei.export() == before


@pytest.mark.both_databases
def test_two_openers_see_each_others_writes_deletions_and_erasures(store):
    with Zhiji(store) as first, Zhiji(store) as second:
        one, other = first.user("mei"), second.user("mei")
        talk(one, "I live in Oslo", "I keep bees")
        assert "Oslo" in other.recall("Where do I live?")[0].text
        one.forget("Oslo")
        assert [memory.text for memory in other.recall("Where do I live?")] == ["I keep bees"]
        one.erase()
        talk(one, "I live in Lima", "hello", "hello there", "good day")
        assert "bees" not in stored(other)
        assert believed(other, "home") == ["Lima"]


@pytest.mark.both_databases
def test_threads_lose_no_write_even_when_people_keep_leaving_the_cache(store):
    with Zhiji(store, cache_mb=1) as z, ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: z.user(f"p{n % 3}").turn(f"note {n} " + "x" * 3000), range(30)))
        assert [len(z.user(f"p{n}").history.messages()) for n in range(3)] == [10, 10, 10]


@pytest.mark.both_databases
def test_processes_that_start_together_share_one_key_and_a_killed_one_loses_nothing(store, key_file):
    script = "import os, sys, zhiji; zhiji.Zhiji(sys.argv[1]).user('mei').turn(sys.argv[2]); os._exit(0)"
    writers = [subprocess.Popen([sys.executable, "-c", script, store, f"note {n}"]) for n in range(3)]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert len(key_file.read_text().split()) == 1
    with Zhiji(store) as z:
        assert sorted(message.text for message in z.user("mei").history.messages()) == ["note 0", "note 1", "note 2"]


@pytest.mark.parametrize("location", ["mysql://host/db", "http://x"])
def test_a_foreign_url_is_refused(location):
    with pytest.raises(InvalidInputError, match="postgresql://"):
        Zhiji(location)
