import json
import shutil
from datetime import timedelta

import pytest

from first_format import CONTENTS_FILE, START, STORE_FILE, THROWAWAY_KEY
from talking import believed
from zhiji import Zhiji
from zhiji.server.keys import Keys

pytestmark = pytest.mark.both_databases

CONTENTS = json.loads(CONTENTS_FILE.read_bytes())


@pytest.fixture
def old(store, tmp_path):
    """The fixture, moved into the kind of database under test."""
    (folder := tmp_path / "first").mkdir()
    shutil.copy(STORE_FILE, folder)
    with Zhiji(folder, key=THROWAWAY_KEY) as z:
        z.copy_to(store)
    with Zhiji(store, key=THROWAWAY_KEY, deepen=False, focus="never") as z:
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
    assert Keys(old).find(CONTENTS["server_key"]).user == "mei"
    assert old.chat_model().name == "a-model"


def test_its_people_are_recalled_and_go_on_talking(old):
    mei, at = old.user("mei"), START + timedelta(days=5)
    assert "Oslo" in mei.recall("Which city is my home?", at=at)[0].text
    assert "花生" in mei.turn("周末吃什么？", at=at).text
    mei.turn("I moved to Bergen", at=at)
    assert believed(mei, "home") == ["Bergen"]
    assert old.user("小美").recall("我住在哪里？", at=at)[0].text == "我住在青岛"
    assert "pilot" not in old.user("restored").turn("What is my job?", at=at).text
