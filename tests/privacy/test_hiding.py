"""Private, deleted and undone facts stay covered, and can be taught again."""

import json
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from talking import START, Reply, believed, fact_about, later, stored, talk
from zhiji import Zhiji

ACTIONS = ["set_private", "reject", "delete"]


def shown(user, *queries):
    recalled = [memory.text for query in queries for memory in user.recall(query, limit=50)]
    briefs = [user.turn(query, at=later(days=1)).text for query in (*queries, "What do you know about me?")]
    return " ".join([*recalled, *briefs, *(repr(fact) for fact in user.profile.shareable())]).lower()


@pytest.mark.parametrize("action", ACTIONS)
@pytest.mark.parametrize(
    ("steps", "value", "words"),
    [
        (
            ["I have diabetes", Reply("Mind your insulin."), "Are dates safe for diabetics?"],
            "diabetes",
            ["diabet", "insulin"],
        ),
        (["I have a cat called Biscuit", "Biscuit was sick on the rug"], "Biscuit", ["biscuit"]),
        (["我养了只猫叫元宝", "元宝今天吐了"], "元宝", ["元宝"]),
        (["My boyfriend Sam is vegan", "What should I cook for my bf"], "boyfriend", ["boyfriend", "my bf"]),
    ],
)
def test_other_words_about_the_same_thing_are_covered(mei, action, steps, value, words):
    talk(mei, "I live in Oslo", *steps)
    getattr(mei.profile, action)(fact_about(mei, value).id)
    text = shown(mei, "What can Sam eat?", "Who was sick?", "Where do I live?")
    assert [word for word in words if word in text] == [] and "oslo" in text


@pytest.mark.parametrize("action", ["set_private", "delete"])
def test_the_value_before_an_edit_is_covered_too(mei, action):
    talk(mei, "I take citalopram")
    edited = mei.profile.edit(fact_about(mei, "citalopram").id, "sertraline", at=later(hours=1))
    getattr(mei.profile, action)(edited.id)
    assert "citalopram" not in shown(mei, "What medicine do I take?")
    assert ("citalopram" in stored(mei)) == (action == "set_private")


def test_a_private_fact_stays_private_however_it_is_edited(mei):
    ana = mei.people.add("Ana", phone="555-0142", at=START)
    mei.profile.set_private(fact_about(mei, "555-0142").id)
    mei.people.edit(ana.id, phone="555-0199", at=later(hours=1))
    assert fact_about(mei, "555-0199").private


@pytest.mark.parametrize("action", ACTIONS)
def test_no_hidden_call_is_told(store, model, action):
    model.reply = '{"facts": [], "summary": "A chat.", "primary_focus": "a visit", "send": true, "text": "Hello"}'
    with Zhiji(store) as z:
        mei = z.user("mei")
        talk(mei, "I have diabetes", Reply("Mind your insulin."), "I have a diabetes check-up tomorrow")
        getattr(mei.profile, action)(next(fact.id for fact in mei.facts() if fact.value == "diabetes"))
    with Zhiji(store, upstream=model.url, focus="always") as z:
        mei = z.user("mei")
        mei.turn("I feel nervous about tomorrow", at=later(minutes=5))
        mei.deepen(at=later(hours=2))
        mei.checkins.ask(at=later(days=2))
    sent = json.dumps(model.requests)
    assert "check-up" in sent and "diabetes" not in sent and "insulin" not in sent


@pytest.mark.parametrize(
    "remove",
    [
        lambda u, f: u.profile.reject(f.id),
        lambda u, f: u.profile.delete(f.id),
        lambda u, f: u.profile.undo(f.id, f.message_id),
        lambda u, f: u.forget(f.value),
    ],
    ids=["reject", "delete", "undo", "forget"],
)
def test_the_same_words_in_a_new_turn_are_learnt(mei, remove):
    (fact,) = talk(mei, "I'm allergic to sesame").learnt
    remove(mei, fact)
    assert believed(mei, "allergy") == []
    talk(mei, "I'm allergic to sesame", at=later(minutes=1))
    assert "allergic to sesame" in mei.turn("Any snack ideas?", at=later(minutes=2)).text


def test_undo_takes_back_only_what_that_message_added(mei):
    first = talk(mei, "I have a cat", "I'm allergic to sesame")
    again = mei.turn("I'm allergic to sesame", at=later(days=1))
    named = mei.turn("I have a cat called Biscuit", at=later(days=2))
    mei.profile.undo(first.learnt[0].id, again.message_id)
    mei.profile.undo(named.learnt[0].id, named.message_id)
    assert [(fact.value, fact.times_said) for fact in mei.facts()] == [("cat", 1), ("sesame", 1)]


def test_a_turn_dated_in_the_future_hides_nothing(mei):
    now = datetime.now(UTC)
    mei.turn("I have a job interview next Wednesday", at=now - timedelta(hours=1))
    mei.turn("I live in Oslo", at=now + timedelta(days=3650))
    mei.turn("I live in Lima", at=now)
    assert believed(mei, "event") and believed(mei, "home") == ["Lima"]


def test_the_repeated_hour_of_a_clock_change_keeps_its_order(mei):
    at = datetime(2026, 10, 25, 1, 50, tzinfo=ZoneInfo("Europe/London"))
    mei.turn("I live in Oslo", at=at)
    mei.turn("I live in Lima", at=at.replace(minute=10, fold=1))
    assert believed(mei, "home") == ["Lima"]
