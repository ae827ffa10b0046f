import logging
import random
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

from talking import START, Reply, believed, file_bytes, rows, stored, talk
from zhiji import Message, Zhiji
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


@pytest.mark.both_databases
def test_a_write_that_changes_nothing_leaves_nobody_behind(z):
    z.user("nobody").forget("Oslo")
    z.user("nobody").erase()
    assert z.users() == rows(z, "SELECT * FROM zhiji_records") == []


def test_churn_among_many_people_leaves_no_copy_of_a_replaced_row_or_an_erased_id(key_file, z, store):
    chance, ever = random.Random(0), set()

    def live():
        values = "SELECT sealed FROM zhiji_records UNION SELECT wrapped_key FROM zhiji_people"
        return {value[:16] for (value,) in rows(z, f"{values} UNION SELECT id FROM zhiji_people")}

    for n in range(150):
        person = z.user(f"p{chance.randrange(60)}")
        texts = [f"{chance.choice(['Oslo', 'Lima'])} {n} {'ab ' * chance.randrange(40)}" for _ in range(3)]
        person.observe(Message("assistant", text, START) for text in texts)
        ever |= live()
        if n % 3 == 0:
            person.forget("Oslo") if n % 2 else person.erase()
    z.user("p0").erase()
    z.rotate_key()
    on_disk = file_bytes(store)
    assert len(gone := ever - live()) > 150
    assert not any(piece in on_disk for piece in gone)


def test_the_room_of_what_is_erased_is_used_again(z, mei):
    sizes = []
    for _ in range(3):
        talk(mei, "I live in Oslo", Reply("Nice."), "I keep bees")
        mei.erase()
        sizes.append(len(rows(z, "SELECT slot FROM zhiji_records")))
    assert sizes[2] < 1.5 * sizes[0]


def test_an_erasure_that_was_interrupted_is_finished_on_opening(store, monkeypatch):
    with Zhiji(store) as z, monkeypatch.context() as patch:
        z.user("mei").turn("I live in Oslo")
        sealed = [value[:16] for (value,) in rows(z, "SELECT sealed FROM zhiji_records")]
        patch.setattr(z._parts.store, "scrub", lambda: None)
        z.user("mei").erase()
        z.user("mei").turn("I live in Lima")
        assert z.copy_to(f"{store}-copy").records <= len(sealed)
    with Zhiji(store) as z:
        assert believed(z.user("mei"), "home") == ["Lima"]
        assert not any(piece in file_bytes(store) for piece in sealed)


@pytest.mark.both_databases
def test_one_persons_slow_write_holds_up_nobody_else(z, store):
    with Zhiji(store) as other, ThreadPoolExecutor(1) as pool, z._parts.store.write("mei"):
        # On SQLite, one person in 4,096 shares a lock with her.
        names = (
            name
            for name in "abcd"
            if z._parts.store.key.fingerprint(name)[0] != z._parts.store.key.fingerprint("mei")[0]
        )
        pool.submit(other.user(next(names)).pause).result(60)


FORKING = """
import os, sys, threading, zhiji
z, done = zhiji.Zhiji(sys.argv[1], threads=2), threading.Event()
def busy():
    while not done.is_set():
        z.user("mei").turn("A long one. " * 200)  # The rest of it is left to the background thread.
z.user("mei").turn("hello")
(thread := threading.Thread(target=busy)).start()
children = []
for n in range(3):
    if (child := os.fork()) == 0:
        for step in range(4):
            z.user("mei").turn(f"note {n} {step}")
        z.close()
        sys.exit()
    children.append(child)
    z.user("mei").turn(f"note {n}")
statuses = [os.waitpid(child, 0)[1] for child in children]
done.set()
thread.join()
z.user("mei").turn("note last")
sys.exit(any(statuses))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it forks")
@pytest.mark.both_databases
def test_forking_with_a_busy_store_fails_no_turn(store):
    ended = subprocess.run([sys.executable, "-c", FORKING, store], capture_output=True, text=True, timeout=120)
    assert (ended.returncode, ended.stderr) == (0, "")
    with Zhiji(store) as z:
        assert sum(message.text.startswith("note") for message in z.user("mei").history.messages()) == 16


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
    with z._parts.store.database.reading() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": tables.VERSION_TABLE})
        assert compare_metadata(context, tables.metadata) == []


@pytest.mark.both_databases
def test_an_altered_record_is_noticed(store):
    with Zhiji(store) as z:
        z.user("mei").turn("I live in Oslo")
        (sealed,) = rows(z, "SELECT sealed FROM zhiji_records LIMIT 1")[0]
        with z._parts.store.database.writing() as connection:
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
