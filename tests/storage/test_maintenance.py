import json

import pytest

from talking import believed, talk
from zhiji import Zhiji
from zhiji.cli import main
from zhiji.errors import InvalidInputError, MasterKeyError, StoreError
from zhiji.storage.keyring import new_key_text

pytestmark = pytest.mark.both_databases


@pytest.fixture(autouse=True)
def key_file(tmp_path, monkeypatch):
    monkeypatch.setenv("ZHIJI_CONFIG_DIR", str(tmp_path / "config"))
    return tmp_path / "config" / "master.key"


def run(capsys, *arguments):
    with pytest.raises(SystemExit) as exited:
        main([str(argument) for argument in arguments])
    printed = capsys.readouterr()
    return exited.value.code, printed.out + printed.err


def filled(store, **settings):
    with Zhiji(store, **settings) as z:
        talk(z.user("mei"), "I live in Oslo")
        talk(z.user("小美"), "我住在青岛")
        return everything(z)


def everything(z):
    exports = [z.user(name).export() for name in z.users()]
    return [
        {kind: sorted(map(json.dumps, rows)) if isinstance(rows, list) else rows for kind, rows in each.items()}
        for each in exports
    ]


def test_a_store_moves_whole_from_sqlite(store, tmp_path, capsys):
    before = filled(tmp_path / "old")
    assert run(capsys, "move", store, "--store", tmp_path / "old")[0] == 0
    with Zhiji(store) as z:
        assert everything(z) == before
        assert z.user("mei").recall("Where do I live?")[0].text == "I live in Oslo"


def test_a_backup_says_that_it_needs_the_key_and_restores_whole(store, tmp_path, capsys, key_file):
    before = filled(store)
    status, printed = run(capsys, "backup", tmp_path / "备份", "--store", store)
    assert status == 0 and str(key_file) in printed
    assert run(capsys, "restore", tmp_path / "备份", "--store", tmp_path / "new")[0] == 0
    with Zhiji(tmp_path / "new") as z:
        assert everything(z) == before
    key_file.unlink()
    status, printed = run(capsys, "restore", tmp_path / "备份", "--store", tmp_path / "other")
    assert status == 1 and "master key" in printed


def test_a_copy_overwrites_nobody_and_needs_a_real_source(store, tmp_path, capsys):
    before = filled(store)
    with Zhiji(tmp_path / "other") as other, pytest.raises(InvalidInputError, match="already holds"):
        other.copy_to(store)
    status, printed = run(capsys, "restore", tmp_path / "mistyped", "--store", store)
    assert status == 1 and "no Zhiji store" in printed and not (tmp_path / "mistyped").exists()
    with Zhiji(store) as z:
        assert everything(z) == before


def test_an_opener_of_an_empty_store_does_not_write_into_its_replacement(store, tmp_path):
    filled(tmp_path / "other")
    with Zhiji(store) as stale, Zhiji(tmp_path / "other") as other:
        other.copy_to(store)
        with pytest.raises(StoreError, match="replaced"):
            stale.user("mei").turn("hello")


def test_rotation_keeps_old_keys_for_backups_and_running_processes_go_on(store, tmp_path, capsys, key_file):
    filled(store)
    with Zhiji(store) as running:
        running.copy_to(tmp_path / "backup")
        assert run(capsys, "rotate-key", "--store", store)[0] == 0
        talk(running.user("new"), "I live in Lima")
        assert believed(running.user("mei"), "home") == ["Oslo"]
    new, old = key_file.read_text().split()
    with Zhiji(store, key=new) as z:
        assert [believed(z.user(name), "home") for name in z.users()] == [["Oslo"], ["Lima"], ["青岛"]]
    with pytest.raises(MasterKeyError):
        Zhiji(store, key=old)
    with Zhiji(tmp_path / "backup") as z:
        assert believed(z.user("mei"), "home") == ["Oslo"]


def test_keys_from_the_environment_rotate_to_the_first(store):
    old, new = new_key_text(), new_key_text()
    before = filled(store, key=old)
    with Zhiji(store, key=old) as z, pytest.raises(MasterKeyError, match="Put a new key first"):
        z.rotate_key()
    with Zhiji(store, key=f"{new},{old}") as z:
        z.rotate_key()
    with Zhiji(store, key=new) as z:
        assert everything(z) == before
