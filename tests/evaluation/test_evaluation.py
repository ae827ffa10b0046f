import csv
import io
import json
import re
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from talking import Reply, fact_about, later, talk
from zhiji import Message, Zhiji
from zhiji.cli import main
from zhiji.errors import ChatModelError, InvalidInputError
from zhiji.evaluation import read_sheets, replay, summarise, write_sheet
from zhiji.evaluation.results import Answer, Figure, Replay, Trial
from zhiji.resources import Resources

HISTORY = [
    Message("user", "I'm allergic to peanuts.", later(), "one"),
    Message("assistant", "Noted.", later(minutes=1), "one"),
    Message("user", "What should I cook tonight?", later(days=1), "two"),
    Message("assistant", "The recorded answer.", later(days=1, minutes=1), "two"),
    Message("user", "And for dessert?", later(days=1, minutes=2), "two"),
]


def heeds_the_brief(request):
    prompt = request["messages"][-1]["content"]
    if judged := re.search(r"<reply>(.*)</reply>", prompt, re.DOTALL):
        return json.dumps({"mood_fit": "4", "fact_use": 5 if "peanuts" in judged[1] else 1, "relevance": 11})
    return "Something without peanuts." if "peanuts" in prompt else "Satay."


@pytest.fixture
def z(store, model, monkeypatch):
    model.reply = heeds_the_brief
    for name, value in {"STORE": store, "UPSTREAM": model.url, "FOCUS": "never", "DEEPEN": "false"}.items():
        monkeypatch.setenv(f"ZHIJI_{name}", value)
    with Zhiji() as opened:
        yield opened


@pytest.fixture
def run(capsys):
    def zhiji(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main(list(map(str, arguments)))
        out, err = capsys.readouterr()
        return err if stopped.value.code else out

    return zhiji


def rows_of(folder):
    return list(csv.reader(io.StringIO((folder / "sheet.csv").read_bytes().decode("utf-8-sig"), newline="")))


def save(path, rows, encoding="utf-8", **dialect):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows(rows)
    return path


def replay_of(*replies, times=1):
    answers = tuple(Answer(f"v{number}", reply, {}) for number, reply in enumerate(replies, 1))
    return Replay("m", "m", tuple(Trial(f"第{n}句, 好吗?", (), ("我对花生过敏",), answers) for n in range(times)))


def test_a_replay_compares_the_model_with_and_without_zhiji(z, model):
    summary = summarise(replay(z, [HISTORY], last=2))
    assert (summary["none"]["names_a_fact"], summary["v1"]["names_a_fact"]) == (Figure(0, 2), Figure(1, 2))
    assert (summary["none"]["fact_use"], summary["v1"]["fact_use"]) == (Figure(1, 2), Figure(5, 2))
    assert (summary["v1"]["mood_fit"], summary["v1"]["relevance"]) == (Figure(4, 2), Figure(None, 0))
    bare, briefed = [request["messages"] for request in model.requests if len(request["messages"]) > 1][:2]
    assert [message["content"] for message in bare] == [message.text for message in HISTORY[2:]]
    assert briefed[:-1] == bare[:-1]
    assert z.users() == []


def test_two_template_versions(z, model, tmp_path):
    brief = (
        shutil.copytree(Resources().path("templates/v1/brief.en.j2").parent, tmp_path / "own/templates/v2")
        / "brief.en.j2"
    )
    layout = r"(\{%-? macro layout\(.*?%\})"
    brief.write_text(re.sub(layout, r"\1Second wording. ", brief.read_text(encoding="utf-8")), encoding="utf-8")
    model.reply = lambda request: str("Second wording" in request["messages"][-1]["content"])
    with Zhiji(overrides=tmp_path / "own", templates=["v1", "v2"]) as split:
        (trial,) = replay(split, [HISTORY], last=1).trials
    assert [(answer.variant, answer.reply) for answer in trial.answers] == [("v1", "False"), ("v2", "True")]


def test_spoken_controls_do_not_stop_a_replay(z):
    said = ["I live in Leeds.", "Forget that I live in Leeds.", "Stop remembering what I say.", "Hello", "Bye"]
    history = [
        Message(role, text if role == "user" else "Fine.", later(minutes=minute), "one")
        for minute, text in enumerate(said)
        for role in ("user", "assistant")
    ]
    trials = replay(z, [history]).trials
    assert [bool(trial.known) for trial in trials] == [False, True, False, False, False]


def test_what_was_done_before_the_model_failed_is_kept(z, model):
    def fails_at_dessert(handler, request):
        if "dessert" in json.dumps(request):
            return handler.send_json({}, 500)
        handler.start_stream()
        return handler.send_event({"choices": [{"delta": {"content": "OK"}, "finish_reason": "stop"}]})

    model.handler = fails_at_dessert
    result = replay(z, [HISTORY], last=2)
    assert len(result.trials) == 1 and "after 1 of 2" in result.stopped
    with pytest.raises(ChatModelError):
        replay(z, [HISTORY], last=1)


@pytest.mark.parametrize("options", [{"variants": ["v1", "v9"]}, {"variants": ["v1", "v1"]}, {"last": 0}])
def test_bad_options_cost_no_model_call(z, model, options):
    with pytest.raises(InvalidInputError):
        replay(z, [HISTORY], **options)
    assert model.requests == []


def test_replaying_a_person_changes_nothing_and_shows_nothing_private(z, mei, model, run, tmp_path):
    talk(mei, "I live in Leeds. It rains a lot.", Reply("Leeds is wet."), "What should I do on Sunday?")
    mei.profile.set_private(fact_about(mei, "Leeds").id, True)
    before = mei.export()
    assert "mood fit" in run("eval", "--user", "mei", "-o", tmp_path / "out")
    assert mei.export() == before
    assert "It rains" in repr(rows_of(tmp_path / "out"))
    assert "Leeds" not in repr([model.requests, rows_of(tmp_path / "out")])
    assert "not empty" in run("eval", "--user", "mei", "-o", tmp_path / "out")
    assert "nothing to replay" in run("eval", "--user", "nobody", "-o", tmp_path / "other")


def test_from_a_file_to_a_sheet_and_back(z, run, tmp_path):
    chats = tmp_path / "chats.jsonl"
    chats.write_text("\n".join(json.dumps({"messages": [{"role": "user", "content": m.text}]}) for m in HISTORY[::2]))
    run("eval", chats, "--last", 2, "-o", tmp_path / "out")
    assert "Nothing is rated" in run("ratings", "sheet", tmp_path / "out/sheet.csv")
    headings, *rows = rows_of(tmp_path / "out")
    save(tmp_path / "out/sheet.csv", [headings, *([*row[:5], 5 if "peanuts" in row[4] else 2] for row in rows)])
    read = json.loads(run("ratings", "sheet", tmp_path / "out/sheet.csv", "--json"))
    assert (read["none"]["overall"], read["v1"]["overall"]) == ({"mean": 2, "count": 2}, {"mean": 5, "count": 2})
    assert z.users() == []


def test_rating_from_the_command_line(z, mei, run):
    talk(mei, "Hello", Reply("Hi there"))
    reply_id = mei.history.messages()[-1].id
    run("ratings", "add", reply_id, 5, "--empathy", 4, "-u", "mei")
    assert re.search(rf"{reply_id} +v1 +5 +4 +Hi there", run("ratings", "-u", "mei"))
    assert re.search(r"empathy +4.00 \(1\)", run("ratings", "report"))
    assert json.loads(run("ratings", "examples", "--everyone"))["best"][0]["reply"] == "Hi there"
    run("ratings", "remove", reply_id, "-u", "mei")
    assert mei.ratings.list() == []


def test_the_sheet_is_blind_and_its_order_is_seeded(tmp_path):
    for name, seed in [("a", 1), ("b", 1), ("c", 2)]:
        write_sheet(replay_of("甲", "乙", times=20), tmp_path / name, seed)
    rows = rows_of(tmp_path / "a")
    assert rows == rows_of(tmp_path / "b") and [r[3:] for r in rows] != [r[3:] for r in rows_of(tmp_path / "c")]
    assert {row[4] for row in rows[1::2]} == {"甲", "乙"} and "v1" not in repr(rows)
    assert (tmp_path / "a/sheet.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with pytest.raises(InvalidInputError, match="not in the key"):
        read_sheets([save(tmp_path / "rated.csv", [rows[0], [*rows[1][:5], 3]])], tmp_path / "c/key.json")


@given(reply=st.text('=+-@;,"\t\r\n a', max_size=12))
def test_no_cell_is_a_formula_even_where_semicolons_separate_cells(tmp_path_factory, reply):
    write_sheet(replay_of(reply), folder := tmp_path_factory.mktemp("sheet"))
    assert not any(
        piece.lstrip(' "').startswith(tuple("=+-@")) for piece in re.split("[;\t\r\n]", rows_of(folder)[1][4])
    )


@pytest.mark.parametrize(
    ("encoding", "delimiter", "four"),
    [
        ("utf-8-sig", ",", "4"),
        ("gbk", ",", " 4 "),
        ("utf-16", "\t", "４"),
        ("utf-8", ";", "4,0"),
        ("gb18030", ",", "4/5"),
    ],
)
def test_a_sheet_is_read_as_spreadsheets_save_it(tmp_path, encoding, delimiter, four):
    write_sheet(replay_of('好, "真的";\n好'), tmp_path)
    headings, row = rows_of(tmp_path)
    rated = [["Ratings"], [], [heading.upper() for heading in headings][::-1], ["", "", "n/a", 2, four, *row[4:2:-1]]]
    rated[-1] += ["", "", row[0]]
    sheet = save(tmp_path / "rated.csv", [*rated, [""] * 10], encoding, delimiter=delimiter)
    scores = read_sheets([sheet], tmp_path / "key.json")["v1"]
    assert (scores["overall"], scores["empathy"], scores["comfort"]) == (Figure(4, 1), Figure(2, 1), Figure(None, 0))


@pytest.mark.parametrize("score", ["6", "3.5", "good", "4-May"])
def test_a_bad_score_is_named_with_its_place(tmp_path, score):
    write_sheet(replay_of("Hi"), tmp_path)
    headings, row = rows_of(tmp_path)
    with pytest.raises(InvalidInputError, match="row 2, overall"):
        read_sheets([save(tmp_path / "rated.csv", [headings, [*row[:5], score]])], tmp_path / "key.json")
