import json
from dataclasses import replace
from datetime import UTC, datetime
from xml.etree import ElementTree

import pytest

from benchmarks import answers, company, locomo_answers
from benchmarks.briefs import told
from benchmarks.comparison.chart import chart
from benchmarks.comparison.people import copy_of, filled_store, history
from benchmarks.comparison.tables import tables
from benchmarks.comparison.zhiji_alone import turn_milliseconds
from benchmarks.lives import Life
from benchmarks.reading import life_marks, shares
from benchmarks.recall_quality import History, Question, Turn, score_zhiji
from zhiji import Message, User, Zhiji

RESULTS = {
    "recall": {"Zhiji": {"locomo": 0.7996, "memdaily": 0.9}, "mem0": {"locomo": 0.5, "memdaily": 0.7}},
    "speed": {
        "Zhiji": {"recall": 5, "turn": 20, "bulk": 200},
        "mem0": {"recall": 25, "turn": 90, "bulk": 30},
        "MemPalace": {"recall": 40, "turn": 50, "bulk": 100},
        "Bare encoder, int8": {"recall": 4, "turn": 8, "bulk": 300},
    },
    "10000": [10, 16],
    "memory": 650,
}


def test_each_speed_is_set_against_the_peer_that_is_fastest_at_it():
    rows = [line.strip("| ").split(" | ") for line in tables(RESULTS).splitlines()]
    assert ["locomo", "0.800", "0.500"] in rows
    assert [row[1] for row in rows if len(row) == 2] == [
        "Measured",
        "5.00x mem0",
        "2.50x MemPalace",
        "2.00x MemPalace",
        "16.0 ms, against 10.0 with 500",
        "650 MB",
    ]


def test_recall_earns_nothing_for_the_right_id_with_the_wrong_words(monkeypatch):
    turn = Turn("1", "chat", datetime(2026, 1, 1, tzinfo=UTC), "user", " My password is hunter2!x and I live in Oslo")
    histories = [History("mei", [turn], [Question("Where do I live?", "", frozenset("1"))])]
    assert score_zhiji(histories)[0][1] == 1
    recall = User.recall
    monkeypatch.setattr(User, "recall", lambda *a, **k: [replace(found, text="banana") for found in recall(*a, **k)])
    assert score_zhiji(histories)[0][1] == 0


def test_a_turn_that_stores_nothing_gets_no_time(tmp_path, monkeypatch):
    monkeypatch.setattr(User, "turn", lambda user, text: None)
    with pytest.raises(RuntimeError, match="turns are stored"):
        turn_milliseconds(filled_store(tmp_path, 2))


def test_the_chart_draws_bars_to_scale():
    bars = [shape for shape in ElementTree.fromstring(chart(RESULTS)) if shape.get("height") == "16"]
    assert [int(bar.get("width")) for bar in bars[-3:]] == [140, 21, 70]


def test_a_filled_store_is_varied_and_measuring_leaves_it_alone(tmp_path):
    assert len({message.text for message in history(1000)}) > 900
    with copy_of(filled_store(tmp_path, 24)) as copy, Zhiji(copy) as z:
        z.user("owner").turn("Hello")
    with Zhiji(filled_store(tmp_path, 24)) as z:
        assert z.user("owner").history.messages() == list(history(24))


def test_answers_come_from_recall_and_are_judged_against_the_reference(tmp_path, model, monkeypatch, capsys):
    conversation = {
        "speaker_a": "Ana",
        "speaker_b": "Ben",
        "session_1_date_time": "1:56 pm on 8 May, 2023",
        "session_1": [{"speaker": "Ana", "dia_id": "D1:1", "text": "Meet my new pet!", "blip_caption": "a parrot"}],
        "session_2_date_time": "9:00 am on 12 June, 2023",
    }
    qa = [
        {"question": "What pet does Ana have?", "answer": "Parrot", "category": 1},
        {"question": "In which year did Ana get a pet?", "answer": 2023, "category": 2},
        {"question": "Why a pet?", "answer": "Company", "category": 2},
        {"question": "What pet does Ben have?", "adversarial_answer": "Parrot", "category": 5},
    ]
    (file := tmp_path / "locomo10.json").write_text(json.dumps([{"conversation": conversation, "qa": qa}]))

    def reply(request):
        prompt = request["messages"][-1]["content"]
        if request["model"] != "judge":
            assert "Parrot" not in prompt
            return "a parrot" if "08 May 2023] Ana: Meet my new pet! [photo: a parrot]" in prompt else "unknown"
        return "Hmm." if "Company" in prompt else json.dumps({"correct": "Parrot\nGiven answer: a parrot" in prompt})

    model.reply = reply
    with pytest.raises(SystemExit, match="No chat model"):
        locomo_answers.main([str(file)])
    monkeypatch.setenv("ZHIJI_UPSTREAM", model.url)
    monkeypatch.setenv("ZHIJI_MODEL", "answerer")
    locomo_answers.main([str(file), "--judge", "judge"])
    assert capsys.readouterr().out.splitlines()[-3:] == [
        "| 1 | 1 | 1.000 | 0 |",
        "| 2 | 2 | 0.000 | 1 |",
        "| all | 3 | 0.333 | 1 |",
    ]


def test_a_lifes_facts_are_judged_by_value_and_owner_and_never_by_quote(z, tmp_path):
    said = [
        ("I live in Oslo", "oslo", "home"),
        ("I work as a nurse", "nurse", "job"),
        ("I have asthma", "asthma", "health_concerns"),
    ]
    turns = [
        {
            "at": f"2026-01-0{day}T09:00",
            "text": text,
            "reply": "Noted.",
            "teaches": [{"value": value, "as": [attribute]}],
        }
        for day, (text, value, attribute) in enumerate(said, 1)
    ]
    path = tmp_path / "mei.jsonl"
    path.write_text("\n".join(map(json.dumps, [{"zone": "UTC", "people": {}}, *turns])))
    scores = shares(life_marks(z, path))
    assert scores["fact precision"] == scores["fact recall"] == (1, 3)
    for change in ({"value": "banana"}, {"attribute": "pets"}, {"person_id": "someone"}):
        judged = shares(Life(path).judge([replace(fact, **change) for fact in z.user("mei").facts()]))
        assert judged["fact precision"] == judged["fact recall"] == (0, 3)


def test_evidence_counts_only_when_its_words_reach_the_model(mei):
    said = {"1": "The spare key is under the blue flowerpot"}
    mei.observe([Message("user", said["1"], datetime(2026, 1, 1, tzinfo=UTC), id="1")])
    brief = mei.turn("Where did I say the spare key is?")
    assert told(brief, said, {}) == {"1"}
    assert told(replace(brief, text=""), said, {}) == told(brief, {"1": "Bananas are yellow"}, {}) == set()


def write_life(folder, text, **cast):
    turns = [
        {"at": "2026-05-04T09:00", "text": text, "reply": "OK"},
        {"at": "2026-05-08T09:00", "text": "hi", "reply": "Hi"},
    ]
    (path := folder / "life.jsonl").write_text(
        "\n".join(map(json.dumps, [{"zone": "UTC", "people": {}} | cast, *turns]))
    )
    return path


def test_a_reminder_counts_only_on_time(z, tmp_path):
    wanted = [{"about": "contract", "at": f"2026-05-05T{hour}:00"} for hour in ("09", "10")]
    life = Life(write_life(tmp_path, "Remind me tomorrow at 9 to send the contract", reminders=wanted))
    marks = company.judge(user := z.user("mei"), life, *company.live(user, life))
    assert list(marks) == [("reminders on time", True), ("reminders on time", False)]


def test_a_model_answers_rightly_only_with_what_the_proxy_tells_it(model, tmp_path):
    life = Life(write_life(tmp_path, "I live in Leeds"))
    model.reply = lambda request: "Leeds" if "Leeds" in request["messages"][-1]["content"] else "No idea"
    asked, endpoint = (
        answers.Asked("life", "Where do I live?", "leeds", stale="hull"),
        answers.Endpoint(model.url, "any", None),
    )
    replies = [
        reply for memory in ("none", "zhiji") for reply in answers.replies(memory, endpoint, life, [asked.question])
    ]
    assert list(map(asked.is_answered_by, [*replies, "Hull or Leeds"])) == [False, True, False]
