"""Company through the proxy, the REST routes, the scheduler and the command line."""

import json

import pytest
from typer.testing import CliRunner

from company import early_afternoon, on
from serving import Served, ask, known, said, user, wait_for
from serving import server as server
from zhiji import Zhiji
from zhiji.cli import build_app
from zhiji.errors import InvalidInputError
from zhiji.integrations.push import Courier


def test_onboarding_through_the_proxy_survives_a_restart(store, model):
    settings = {"upstream": model.url, "model": "scripted", "deepen": False, "focus": "never"}
    model.reply = "Hello! What should I call you?"
    with Served(store, **settings) as served:
        ask(served.api, user("hi"))
        assert "call you" in model.last_user_text
        wait_for(lambda: served.api.get("/api/completeness").json()["steps"]["name"] == "asked")
    with Served(store, **settings) as served:
        ask(served.api, user("hi"), said(model.reply), user("Jo"))
        assert known(served.api) == ["Jo"] and served.api.get("/api/completeness").json()["share"] == 0.2


def test_focus_through_the_proxy(store, model):
    model.reply = json.dumps({"primary_focus": "the lost cat"})
    with Served(store, upstream=model.url, model="scripted", deepen=False, focus="always", focus_deadline=60) as served:
        ask(served.api, user("I'm so sad, my cat is missing"))
    assert len(model.requests) == 2 and "What matters now: the lost cat" in model.last_user_text


def test_a_polled_check_in_is_answered_through_the_proxy(server, model):
    assert server.api.post("/api/checkins/enable").status_code == 400
    assert server.api.post("/api/checkins/enable", json={"timezone": early_afternoon()}).json()["enabled"]
    model.reply = json.dumps({"send": True, "text": "What should I call you?"})
    (checkin,) = wait_for(lambda: server.api.post("/api/checkins/poll").json())
    assert checkin["topic"] == "onboarding" and server.api.post("/api/checkins/poll").json() == []
    ask(server.api, user("Jo"))
    assert "You wrote first" in model.last_user_text and known(server.api)[-1] == "Jo"


def test_the_scheduler_pushes_each_check_in_once_and_says_whose_it_is(store, model):
    with Zhiji(store) as z:
        for name in ("mei", "bo"):
            z.user(name).checkins.enable(early_afternoon())
        z.user("idle").turn("hi")
    hook = model.url.replace("http", "json")
    settings = {"webhooks": {"mei": hook, "*": hook}}
    with Served(store, **settings), Served(store, **settings) as served:
        wait_for(lambda: len(model.requests) >= 2)
        assert served.z.due() == []
    with Served(store, **settings) as served:
        assert served.z.user("mei").checkins.collect() == []
    assert sorted(request["title"] for request in model.requests) == ["Zhiji", "Zhiji: bo"]


def test_without_a_webhook_the_scheduler_holds_it_for_a_poll(store):
    with Zhiji(store) as z:
        z.user("owner").checkins.enable(early_afternoon())
    with Served(store) as served:
        (waiting,) = wait_for(served.z.user("owner").checkins.pending)
        assert [one["id"] for one in served.api.post("/api/checkins/poll").json()] == [waiting.id]


def test_a_failed_push_is_not_repeated_and_logs_no_content(store, model, caplog):
    model.handler = lambda out, _: out.send_json({}, 400)
    with Zhiji(store, webhooks={"*": model.url.replace("http", "json")}) as z:
        z.user("mei").checkins.enable("UTC", at=on(0))
        (checkin,) = Courier(z).send("mei", on(0, 9))
        assert Courier(z).send("mei", on(0, 9.1)) == [] and len(model.requests) == 1
    assert "did not accept" in caplog.text and checkin.text not in caplog.text


def test_a_bad_webhook_is_refused_without_being_quoted(store):
    with Zhiji(store, webhooks={"mei": "token123"}) as z, pytest.raises(InvalidInputError) as refusal:
        Courier(z)
    assert "'mei'" in str(refusal.value) and "token123" not in str(refusal.value)


def test_interests_and_limits_over_rest(server):
    api = server.api
    assert api.post("/api/interests", json={"topic": "music", "score": 0.9}).json()["known"]
    assert api.post("/api/interests/ban", json={"topic": "音乐"}).json()["banned"]
    assert "music" not in [one["topic"] for one in api.get("/api/suggestions?count=20").json()]
    assert api.patch("/api/checkins", json={"quiet_from": "21:30"}).json()["quiet_from"] == "21:30:00"
    assert api.patch("/api/checkins", json={"daily_limit": 9}).status_code == 400


def test_the_command_line(store):
    def run(*words):
        result = CliRunner().invoke(build_app(), [*words, "--store", store])
        assert result.exit_code == 0, result.output
        return result.stdout

    assert "are on" in run("checkins", "on", "--timezone", early_afternoon())
    assert [bool(run("nudge")) for _ in range(2)] == [True, False]
    assert "asked" in run("onboarding") and "priority +92" in run("checkins", "explain")
    assert "banned" in run("interests", "ban", "chess") and len(json.loads(run("suggest", "-n", "3", "--json"))) == 3
