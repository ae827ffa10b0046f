import copy
import json
from datetime import timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from exports import MARCH, texts, upload, values
from zhiji import Zhiji
from zhiji.errors import InvalidInputError
from zhiji.integrations.importing import import_history

LATER = MARCH + timedelta(days=30)


def live(user):
    said = [
        "我对花生过敏",
        "I live in Paris.",
        "I moved to Oslo.",
        "My daughter Mia is six.",
        "I love jazz.",
        "请简洁一点回答",
    ]
    for minute, text in enumerate(said):
        user.turn(text, session="s", at=MARCH + timedelta(minutes=minute))
        user.replied("OK", session="s", at=MARCH + timedelta(minutes=minute, seconds=5))
    user.profile.set("job", "nurse", at=MARCH)
    user.profile.set("timezone", "Asia/Shanghai", at=MARCH)
    user.profile.set("birthday", "03-05", at=MARCH)
    user.people.add("Bo", "friend", at=MARCH)
    user.set_preference("tone", "casual", at=MARCH)
    user.interests.set("pottery", at=MARCH)
    user.checkins.enable(at=MARCH)
    user.checkins.ask(at=MARCH + timedelta(hours=1))
    user.history.set_summary("s", "Introductions.", at=MARCH)
    return user


def fact_of(user, attribute):
    return next(fact for fact in user.facts() if fact.attribute == attribute)


def restore(user, export):
    return import_history(user, upload(export))


def unordered(export):
    return {kind: sorted(map(json.dumps, rows)) for kind, rows in export.items() if isinstance(rows, list)}


@pytest.fixture
def elsewhere(tmp_path):
    with Zhiji(tmp_path / "elsewhere") as z:
        yield z.user("mei")


@pytest.mark.both_databases
def test_a_new_person_gets_everything_back(mei, elsewhere):
    live(elsewhere).profile.set_private(fact_of(elsewhere, "likes").id)
    elsewhere.turn("I have a cat called Miso.", at=LATER)
    elsewhere.forget("Miso")
    export = elsewhere.export()
    assert restore(mei, export).skipped == ()
    assert unordered(mei.export()) == unordered(export)
    assert mei.recall("花生", at=LATER)[0].message_id == elsewhere.recall("花生", at=LATER)[0].message_id
    assert mei.turn("Where do I live?", at=LATER).text == elsewhere.turn("Where do I live?", at=LATER).text
    assert restore(mei, export).added == 0
    assert restore(mei, [{"role": "user", "content": "I have a cat called Miso."}]).added == 0


def test_an_old_backup_undoes_nothing(mei):
    backup = live(mei).export()
    mei.forget("花生")
    mei.profile.delete(fact_of(mei, "likes").id)
    mei.people.delete(next(person.id for person in mei.people.all() if person.name == "Bo"))
    mei.history.clear("s")
    mei.turn("I moved to Berlin.", at=LATER)
    mei.set_preference("tone", None, at=LATER)
    before = mei.export()
    assert restore(mei, backup).added == 0
    assert unordered(mei.export()) == unordered(before)


def test_two_histories_merge_by_when_things_were_said(mei, elsewhere):
    export = live(elsewhere).export()
    mei.turn("I live in Rome.", at=MARCH - timedelta(days=9))
    mei.turn("My daughter Mia loves drawing.", at=LATER)
    mei.turn("I work as a teacher.", at=LATER)
    mei.turn("我对花生过敏", at=LATER)
    mei.forget("花生")
    mei.turn("I love jazz.", at=LATER)
    mei.profile.delete(next(fact.id for fact in mei.facts() if fact.value == "jazz"))
    mei.set_preference("tone", "formal", at=LATER)
    restore(mei, export)
    assert (values(mei, "home"), values(mei, "job"), mei.preferences()["tone"]) == (["Oslo"], ["teacher"], "formal")
    assert [person.name for person in mei.people.all()] == ["Mia", "Bo"]
    assert {"I live in Rome.", "I live in Paris."} <= set(texts(mei))
    assert "I live in Paris." in [memory.text for memory in mei.recall("Paris", limit=3)]
    merged = mei.export()
    assert not any(word in json.dumps(merged, ensure_ascii=False) for word in ("花生", "jazz"))
    assert restore(mei, export).added == 0
    assert unordered(mei.export()) == unordered(merged)


def test_a_merged_summary_still_goes_with_its_conversation(mei, elsewhere):
    mei.turn("Hello", at=LATER)
    restore(mei, live(elsewhere).export())
    assert "Introductions." in json.dumps(mei.export())
    mei.forget("jazz")
    assert "Introductions." not in json.dumps(mei.export())


def test_a_merged_ban_can_be_lifted(mei, elsewhere):
    mei.turn("Hello", at=LATER)
    elsewhere.interests.ban("golf")
    restore(mei, elsewhere.export())
    assert [one.banned for one in mei.interests.all()] == [True]
    mei.interests.allow("golf")
    assert not any(one.banned for one in mei.interests.all())


def test_restored_check_ins_are_scheduled(z, mei, elsewhere):
    elsewhere.checkins.enable("Asia/Shanghai")
    restore(mei, elsewhere.export())
    assert z.due(at=LATER) == ["mei"]


def test_the_operators_kinds_and_later_formats_are_refused(z, mei):
    export = {"zhiji_export": 1, "saved_model": [{"url": "http://localhost/v1"}], "api_keys": [{"id": "a"}]}
    assert len(restore(mei, export).skipped) == 2
    assert (z.chat_model(), set(mei.export())) == (None, {"zhiji_export", "user"})
    with pytest.raises(InvalidInputError, match="Upgrade"):
        restore(mei, {"zhiji_export": 99})


def places(data):
    for key, value in list(data.items() if isinstance(data, dict) else enumerate(data)):
        yield data, key
        if isinstance(value, dict | list):
            yield from places(value)


@pytest.fixture(scope="module")
def sound_export(tmp_path_factory):
    with Zhiji(tmp_path_factory.mktemp("sound")) as z:
        return live(z.user("mei")).export()


ODD = [
    None,
    "",
    "x",
    -1,
    10**30,
    1e308,
    [],
    [""],
    {},
    "2024-01-01T00:00:00",
    "9999-12-31T23:59:59Z",
    "0001-01-01",
    "13-45",
]


@settings(max_examples=8, suppress_health_check=list(HealthCheck))
@given(st.randoms(use_true_random=False), st.booleans())
def test_an_edited_export_never_breaks_later_turns(mei, sound_export, random, is_known):
    export = copy.deepcopy(sound_export)
    for holder, key in random.sample(list(places(export))[1:], 25):
        holder[key] = copy.deepcopy(random.choice(ODD))
    mei.erase()
    if is_known:
        mei.turn("Hello", at=MARCH)
    restore(mei, export)
    assert mei.turn("What should Mia and I eat on my birthday?", at=LATER).text
    mei.people.birthdays(at=LATER)
    mei.history.conversations()
    mei.interests.suggest(at=LATER)
    mei.nudge(at=LATER + timedelta(days=1))
    mei.forget("Mia")
    assert "Mia" not in "".join(texts(mei))
