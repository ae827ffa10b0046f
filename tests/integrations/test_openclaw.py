import json
import re
import shlex
from datetime import date

import pytest
import yaml

from exports import as_bytes, upload, values, zipped
from zhiji.cli import main
from zhiji.integrations.importing import import_history
from zhiji.integrations.openclaw.exporting import profile_files

PROFILE = {
    "version": "1.0",
    "last_updated": "2025-03-02T10:00:00+08:00",
    "basic_info": {"name": "小梅", "timezone": "GMT+8", "confidence": 0.9},
    "interests": [
        {
            "topic": "陶艺",
            "category": "手工",
            "score": 0.85,
            "discovery_method": "exploration",
            "engagement_history": [
                {"date": "2025-03-01", "reaction": "high", "duration_minutes": 15, "note": "问了很多"},
                {"date": "2025-03-02", "reaction": "medium"},
            ],
        },
        {"topic": "jazz", "category": "entertainment", "score": 0.5, "engagement_history": [], "extra": [1, None]},
    ],
    "communication_style": {"verbosity": "简洁", "formality": "casual", "humor": True, "preferred_opening": "riddle"},
    "exploration_state": {
        "last_exploration_date": "2025-03-01",
        "explored_categories": ["科技", "科技"],
        "pending_categories": [],
        "avoided_topics": ["politics"],
    },
    "unknown": {},
}
LOG = {"timestamp": "2025-03-01T20:00:00+08:00", "topic": "陶艺", "user_reaction": "high", "interest_detected": True}
FILES = {
    "user-profile.json": PROFILE,
    "topic-exploration.json": {
        "exploration_log": [LOG, LOG | {"topic": "jazz", "notes": "short answers"}],
        "success_patterns": ["假设性问题效果好"],
        "avoided_topics": ["golf"],
        "reason": "user_disengaged_twice",
        "retry_after": "2999-06-01",
    },
    "insights/2025-03-01.json": {"data": [{"role": "observer", "text": "Tired today"}], "n": 1.5},
    "insights/2025-03-02.json": ["a bare list"],
}


def run(*arguments):
    with pytest.raises(SystemExit) as stopped:
        main(list(map(str, arguments)))
    return stopped.value.code


def exported(user):
    return {name: json.loads(text) for name, text in profile_files(user).items()}


def interest(user, topic):
    return next(one for one in user.interests.all() if one.topic == topic)


@pytest.fixture
def moved(mei):
    import_history(mei, upload(zipped(FILES)))
    return mei


def test_a_round_trip_through_the_commands_keeps_every_field(store, tmp_path):
    for name, document in FILES.items():
        (tmp_path / "旧" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "旧" / name).write_bytes(b"\xef\xbb\xbf" + as_bytes(document).replace(b"\n", b"\r\n"))
    assert run("import", tmp_path / "旧", "--store", store) == 0
    assert run("export-openclaw", tmp_path / "new", "--store", store) == 0
    assert {name: json.loads((tmp_path / "new" / name).read_bytes()) for name in FILES} == FILES
    assert run("export-openclaw", tmp_path / "旧", "--store", store) == 1


def test_the_profile_is_put_to_use(moved):
    assert (values(moved, "name"), moved.standing().timezone) == (["小梅"], "UTC+08:00")
    assert moved.preferences() == {"verbosity": "concise", "tone": "casual"}
    pottery = interest(moved, "陶艺")
    assert (pottery.score, pottery.known, pottery.engagement_history[0].note) == (0.85, True, "问了很多")
    assert interest(moved, "politics").banned
    assert (interest(moved, "golf").banned, interest(moved, "golf").retry_after) == (False, date(2999, 6, 1))


def test_what_is_forgotten_or_newer_survives_another_import(moved):
    moved.forget("陶艺")
    moved.turn("My name is Mei.")
    moved.set_preference("verbosity", "detailed")
    assert import_history(moved, upload(zipped(FILES))).added == 0
    older = PROFILE | {"last_updated": "2024-01-01", "basic_info": {"name": "Old"}}
    assert "older" in import_history(moved, upload(older)).skipped[0].reason
    assert "陶艺" not in json.dumps([moved.export(), exported(moved)], ensure_ascii=False)
    profile = exported(moved)["user-profile.json"]
    assert (profile["basic_info"]["name"], profile["communication_style"]["verbosity"]) == ("Mei", "detailed")
    assert profile["interests"] == PROFILE["interests"][1:]


def test_a_newer_profile_takes_the_place_of_the_older(moved):
    state = PROFILE["exploration_state"] | {"explored_categories": ["旅行"]}
    interests = [PROFILE["interests"][0] | {"score": 0.3}, PROFILE["interests"][1]]
    newer = PROFILE | {"last_updated": "2025-04-01", "exploration_state": state, "interests": interests}
    import_history(moved, upload(newer))
    assert exported(moved)["user-profile.json"] == newer


def test_what_zhiji_learnt_itself_exports_and_imports(z, mei):
    mei.turn("My name is Mei. I love hiking.")
    import_history(z.user("copy"), upload(zipped(exported(mei))))
    assert values(z.user("copy"), "name") == ["Mei"]
    theirs, ours = ([(one.topic, one.score) for one in user.interests.all()] for user in (z.user("copy"), mei))
    assert theirs == ours != []


def test_installing_overwrites_nothing_silently(tmp_path):
    install, skill = ("install", "openclaw", "--skills", tmp_path), tmp_path / "zhiji" / "SKILL.md"
    assert run(*install) == run(*install) == 0
    front = yaml.safe_load(skill.read_text(encoding="utf-8").split("---")[1])
    assert (front["name"], front["metadata"]["openclaw"]["requires"]["bins"]) == ("zhiji", ["zhiji"])
    assert front["description"]
    skill.write_text("mine", encoding="utf-8")
    assert (run(*install), skill.read_text(encoding="utf-8")) == (1, "mine")
    assert run(*install, "--force") == 0
    assert skill.with_name("SKILL.md.bak").read_text(encoding="utf-8") == "mine"


def test_every_command_in_the_skill_runs(z, store, tmp_path, monkeypatch, capsys):
    run("install", "openclaw", "--skills", tmp_path, "--user", "mei o'neil", "--store", store)
    commands = re.findall(r"^zhiji (.*?)(?:<<.*)?$", (tmp_path / "zhiji/SKILL.md").read_text(encoding="utf-8"), re.M)
    for command in commands:
        monkeypatch.setattr("sys.stdin", type("Input", (), {"buffer": upload("我对花生过敏".encode())}))
        assert run(*shlex.split(command)) == 0
    assert (len(commands), values(z.user("mei o'neil"), "allergy")) == (5, ["花生"])
    assert capsys.readouterr().out.endswith("null\n")
