import io
import json
import socket
import subprocess
import sys
from dataclasses import dataclass
from datetime import UTC, datetime

import pytest

from serving import ServeCommand, ask, user
from zhiji import Message
from zhiji.cli import main


@dataclass
class Result:
    status: int
    out: str
    err: str


@pytest.fixture
def run(store, capsys, monkeypatch):
    monkeypatch.setenv("ZHIJI_DEEPEN", "false")
    monkeypatch.setenv("ZHIJI_FOCUS", "never")

    def zhiji(*arguments, typed=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed)))
        with pytest.raises(SystemExit) as stopped:
            main([*map(str, arguments), "--store", store])
        return Result(stopped.value.code, *capsys.readouterr())

    return zhiji


@pytest.fixture
def data(run):
    def printed(*arguments):
        result = run(*arguments, "--json")
        assert result.status == 0, result.err
        return json.loads(result.out)

    return printed


def test_help_imports_no_heavy_library():
    shown = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "zhiji", "--help"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in shown.stderr.splitlines()}
    assert "recall" in shown.stdout and "typer" in imported
    assert not imported & {"numpy", "sqlalchemy", "pydantic", "fastapi", "httpx", "rich"}


def test_what_a_turn_teaches_is_listed_recalled_and_kept_apart(run, data):
    assert data("turn", "我对花生过敏", "--user", "小美")["learnt"][0]["value"] == "花生"
    assert data("replied", "记住了", "--user", "小美")["message_id"]
    assert "花生" in run("turn", "-", "--user", "小美", typed="\ufeff晚饭吃什么？\r\n".encode()).out
    assert "花生" in run("facts", "--user", "小美").out
    assert data("recall", "花生过敏", "--user", "小美")[0]["text"] == "我对花生过敏"
    assert data("facts") == data("recall", "花生") == []


def test_an_option_before_a_groups_command_is_not_lost(data):
    data("facts", "--user", "mei", "add", "I live in Leeds")
    assert (len(data("facts", "list", "--user", "mei")), data("facts")) == (1, [])


def test_facts_are_corrected(data):
    (leeds,) = data("facts", "add", "I live in Leeds")
    oslo = data("facts", "edit", leeds["id"], "Oslo")["id"]
    assert [fact["value"] for fact in data("facts", "history", oslo)] == ["Leeds", "Oslo"]
    assert data("facts", "private", oslo)["private"] and not data("facts", "private", oslo, "--off")["private"]
    assert data("facts", "confirm", oslo)["source"] == "confirmed"
    data("facts", "reject", oslo)
    assert [fact["value"] for fact in data("facts")] == ["Leeds"]
    data("facts", "delete", leeds["id"])
    assert data("facts") == []


def test_people_and_preferences(run, data):
    person = data("people", "add", "小雨", "--relationship", "女儿", "--set", "birthday=03-15")["id"]
    assert data("people", "edit", person, "--set", "note=likes owls")["notes"] == ["likes owls"]
    assert "小雨" in run("people").out and "小雨" in run("people", "birthdays", "--days", 366).out
    data("people", "delete", person)
    assert data("people") == []
    assert data("preferences", "set", "style", "简洁") == data("preferences") == {"verbosity": "concise"}
    assert data("preferences", "clear", "verbosity") == {}


def test_chat_streams_replies_and_keeps_the_conversation(run, model):
    model.reply = "Nice to meet you, Nora."
    result = run("chat", "--upstream", model.url, "--model", "m", typed=b"My name is Nora\n\nWhat is my name?\n")
    assert result.out == f"{model.reply}\n" * 2 and "Learnt: name: Nora" in result.err
    assert [message["role"] for message in model.requests[-1]["messages"]] == ["user", "assistant", "user"]


def test_chat_with_no_model_shows_the_brief_and_how_to_connect_one(run):
    result = run("chat", "I'm allergic to peanuts")
    assert result.status == 0 and "<zhiji-brief>" in result.out
    assert "ZHIJI_UPSTREAM" in result.err and "Learnt: allergy: peanuts" in result.err


def test_markup_and_terminal_escapes_stay_text(run, data, model):
    text = model.reply = "[/bold] :smile: \x1b]0;title\x07 \x9b2J"
    data("facts", "add", text)
    for result in (run("facts"), run("facts", "--json"), run("export"), run("chat", "hi", "--upstream", model.url)):
        assert "[/bold] :smile:" in result.out and not set("\x1b\x07\x9b") & set(result.out + result.err)
    assert data("facts")[0]["quote"] == text


def test_forget_asks_only_before_erasing_much(run, data, z):
    at = datetime(2026, 1, 1, tzinfo=UTC)
    texts = ["I'm allergic to peanuts", *(f"Question {number} about tax" for number in range(12))]
    z.user("owner").observe(Message("user", text, at, session=text) for text in texts)
    assert data("forget", "peanuts")["facts"] and data("facts") == []
    assert len(data("forget", "tax", "--preview")["messages"]) == 12
    refused = run("forget", "tax")
    assert refused.status == 1 and "Would erase" in refused.err and "--yes" in refused.err
    assert "tax" in run("export").out
    assert run("forget", "tax", typed=b"y\n").status == 0 and "about tax" not in run("export").out


def test_pause_resume_export_and_erase(run, data, tmp_path):
    assert data("pause")["paused"] and data("turn", "I live in Oslo")["message_id"] is None
    assert data("resume")["learning"] and data("turn", "I live in Leeds")["message_id"]
    saved = tmp_path / "导出.json"
    assert [run("export", "-o", saved).status for _ in range(2)] == [0, 1]
    assert json.loads(saved.read_bytes()) == data("export") and "Leeds" in saved.read_text(encoding="utf-8")
    assert run("erase").status == 1 and data("facts")
    assert run("erase", "--yes").status == 0 and data("facts") == []


def test_keys_are_shown_once_and_revoked(run, data):
    made = [data("keys", "create", *options) for options in ([], ["--user", "mei"], ["--app", "--label", "webui"])]
    assert [(key["kind"], key["user"]) for key in made] == [
        ("personal", "owner"),
        ("personal", "mei"),
        ("application", None),
    ]
    assert "zj-" not in run("keys").out + run("keys", "--json").out
    data("keys", "revoke", made[0]["id"])
    data("keys", "revoke", made[1]["key"])
    assert [key["label"] for key in data("keys")] == ["webui"]


def test_doctor_names_what_fails(run, data, model, monkeypatch, tmp_path):
    monkeypatch.setenv("ZHIJI_UPSTREAM", model.url)
    assert data("doctor")["ok"]
    model.handler = lambda response, body: response.send_json({"error": "no"}, 401)
    result = run("doctor")
    assert result.status == 1 and "answered 401" in result.out
    monkeypatch.setenv("ZHIJI_CONFIG_DIR", str(tmp_path / "lost"))
    result = run("doctor")
    assert result.status == 1 and "master key" in result.out


def test_reindex_covers_everyone(data):
    for name in ("mei", "nora"):
        data("turn", "hello", "--user", name)
    assert data("reindex") == {"people": 2}


def test_reread_covers_everyone_who_has_not_paused(data):
    for name in ("mei", "nora"):
        data("turn", "I live in Oslo", "--user", name)
    data("pause", "--user", "nora")
    assert data("reread") == {"people": 1, "messages": 1, "added": 0, "removed": 0}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["turn", "hi", "--user", ""], "user id is empty"),
        (["turn", "-"], "utf-8"),
        (["facts", "delete", "nothing"], "no fact"),
        (["keys", "create", "--user", ""], "user id is empty"),
        (["people", "add", "Li", "--set", "at=noon"], "DETAIL=VALUE"),
        (["chat", "hi", "--upstream", "localhost"], "starts with http"),
    ],
)
def test_an_error_is_one_line(run, arguments, cause):
    result = run(*arguments, typed=b"\xff")
    assert (result.status, result.out, result.err.count("\n")) == (1, "", 1) and cause in result.err


def test_serve_names_a_port_that_is_taken(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = run("serve", "--port", taken.getsockname()[1])
    assert result.status == 1 and "--port" in result.err and "zj-" not in result.out


def test_serve_prints_the_key_once_counts_across_workers_and_logs_no_content(run, store, model, tmp_path):
    options = ["--store", store, "--upstream", model.url, "--model", "m"]
    with ServeCommand(tmp_path, *options, "--workers", 2) as first:
        for number in range(12):
            ask(first.http(), user(f"I'm allergic to peanuts ({number})"))
        first.http().get("/api/memory/facts?q=peanuts")
        first.http().get("/api/people/peanuts")
        metrics = first.http().get("/metrics").text
    assert 'zhiji_chats_total{memory="on"} 12.0' in metrics and first.output.count(first.key) == 1
    assert "POST /v1/chat/completions 200" in first.log
    assert not any(secret in first.log + metrics for secret in ("peanuts", "zj-", "owner"))
    assert "peanuts" in run("facts").out

    with ServeCommand(tmp_path, *options) as second:
        assert second.key is None and second.http(second.link_key).get("/api/me").json()["operator"]
        ask(second.http(first.key), user("What shall I cook?"))
    assert "peanuts" in model.last_user_text


def test_plans_are_kept_in_the_space_that_is_named(run, data):
    plan = data("--space", "work", "plans", "add", "Audit", "--when", "2031-03-05")
    assert data("--space", "work", "plans", "edit", plan["id"], "--state", "called_off")["state"] == "called_off"
    assert "STATUS:CANCELLED" in run("--space", "work", "plans", "calendar").out
    assert data("plans") == [] and [space["name"] for space in data("spaces")] == ["default", "work"]


def test_people_are_merged_and_split(data):
    ivy, bunny = (data("people", "add", name)["id"] for name in ("Ivy", "Bunny"))
    assert data("people", "merge", bunny, ivy)["other_names"] == ["Bunny"]
    data("people", "split", ivy, "--name", "Bunny")
    assert sorted((one["name"], one["other_names"]) for one in data("people")) == [("Bunny", []), ("Ivy", [])]
