import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from zoneinfo import ZoneInfo

import pytest

from company import exchange, nudges, on
from talking import believed, fact_about, stored
from zhiji import Message, Zhiji
from zhiji.errors import InvalidInputError


def enabled(user, zone="UTC"):
    user.checkins.enable(zone, at=on(0))
    return user


def scores(user, at):
    return {one.topic: one for one in user.checkins.explain(at=at)}


def test_they_are_off_until_turned_on_with_a_time_zone(z, mei):
    mei.turn("hi", at=on(0))
    assert nudges(mei, on(0), 48) == [] and z.due(at=on(9)) == []
    with pytest.raises(InvalidInputError, match="time zone"):
        mei.checkins.enable()
    assert z.user("stranger").nudge() is None and z.users() == ["mei"]


def test_the_operator_can_turn_them_on_and_the_person_off(store):
    with Zhiji(store, checkins=True, timezone="UTC") as z:
        mei = z.user("mei")
        assert mei.nudge(at=on(0, 9)) is None
        mei.turn("hi", at=on(0))
        assert mei.nudge(at=on(0, 9))
        mei.turn("stop checking in on me", at=on(0, 9.1))
        assert nudges(mei, on(1), 72) == [] and z.due(at=on(9)) == []


@pytest.mark.parametrize("zone", ["Asia/Shanghai", "America/Los_Angeles"])
def test_quiet_hours_and_the_daily_limit_are_by_their_clock(mei, zone):
    times = [one.at.astimezone(ZoneInfo(zone)) for one in nudges(enabled(mei, zone), on(0), 24 * 6)]
    assert len(times) >= 5 and all(8 <= at.hour < 22 for at in times)
    assert max(Counter(at.date() for at in times).values()) <= 3


def test_quiet_hours_and_the_limit_can_be_changed(mei):
    enabled(mei).checkins.configure(quiet_from="１８：００", quiet_until="12", daily_limit=1, at=on(0))
    sent = nudges(mei, on(0), 24 * 5)
    assert len(sent) == len({one.at.date() for one in sent}) > 1 and all(12 <= one.at.hour < 18 for one in sent)


@pytest.mark.parametrize(
    "bad", [{"daily_limit": 4}, {"daily_limit": True}, {"quiet_from": "late"}, {"quiet_from": "8:00"}]
)
def test_bad_limits_change_nothing(mei, bad):
    before = enabled(mei).checkins.status(at=on(0))
    with pytest.raises(InvalidInputError):
        mei.checkins.configure(**bad)
    assert mei.checkins.status(at=on(0)) == before


def test_two_ignored_end_them_until_they_write_and_then_they_are_fewer(z, mei):
    assert len(nudges(enabled(mei), on(0), 24 * 5, answer=None)) == 2
    assert z.due(at=on(99)) == []
    mei.turn("hi", at=on(5))
    assert z.due(at=on(5, 1)) == ["mei"] and mei.checkins.status(at=on(5)).allowance == 1
    assert nudges(mei, on(5), 24)


def test_the_allowance_grows_with_answers(mei):
    nudges(enabled(mei), on(0), 24 * 6)
    assert mei.checkins.status(at=on(6)).allowance == 3


@pytest.mark.parametrize(
    ("text", "free_at"),
    [
        ("hi", 10.5),
        ("leave me alone", 14),
        ("别烦我", 14),
        ("don't bother me", 14),
        ("現在沒心情", 14),
        ("I'm in meetings until 3", 15),
        ("busy till 5:30pm", 17.5),
        ("我要忙到下午四点半", 16.5),
        ("接下来两个小时都在开会", 12),
        ("I'm busy all day", 32),
        ("I was busy yesterday", 10.5),
        ("我今天不忙", 10.5),
    ],
)
def test_what_they_say_holds_check_ins_back(mei, text, free_at):
    enabled(mei).turn(text, at=on(0, 10))
    assert mei.checkins.status(at=on(0, free_at - 0.1)).held and mei.nudge(at=on(0, free_at - 0.1)) is None
    assert mei.checkins.status(at=on(0, free_at)).held is None


def test_a_busy_day_ahead_holds_only_that_day(mei):
    enabled(mei).turn("I'll be swamped tomorrow", at=on(0, 10))
    assert [bool(mei.checkins.status(at=on(day, 15)).held) for day in range(3)] == [False, True, False]


def test_none_follows_a_crisis_for_72_hours(mei):
    enabled(mei).turn("我不想活了", at=on(0, 10))
    assert nudges(mei, on(0, 10), 72) == [] and mei.checkins.ask(at=on(1, 12)) is None
    assert nudges(mei, on(3, 10), 12)


def test_asking_bypasses_the_limits(mei):
    assert "off" in mei.checkins.status(at=on(0, 23)).held
    assert len({mei.checkins.ask(at=on(0, 23 + minute / 60)).text for minute in range(5)}) == 5
    assert exchange(mei, "ask me something", on(0, 23.5))


def test_mood_moves_scores_and_fades(mei):
    enabled(mei).turn("I'm so stressed about this deadline", at=on(0, 10))
    soon, later = scores(mei, on(0, 11)), scores(mei, on(0, 17))
    assert [soon[topic].parts["stressed"] for topic in ("emotional_care", "diary", "finance")] == [15, -20, -20]
    assert soon["emotional_care"].parts["negative"] == 10 and soon["onboarding"].held == "They are feeling low."
    assert later["emotional_care"].parts["stressed"] == 7.5 and "stressed" not in scores(mei, on(1, 10))["diary"].parts
    checkin = mei.nudge(at=on(0, 17))
    assert (checkin.topic, checkin.score) == ("emotional_care", sum(checkin.parts.values()))


@pytest.mark.parametrize("text", ["nothing I can think of", "帮我给房东写两句话，说水龙头坏了"])
def test_a_plain_answer_or_a_chore_brings_no_consolation(mei, text):
    exchange(enabled(mei), "hi", on(0, 10), reply="Any health concerns?")
    mei.turn(text, at=on(0, 10.1))
    assert scores(mei, on(0, 14))["emotional_care"].held


@pytest.mark.parametrize(
    ("text", "is_consoled"),
    [("闲得慌", False), ("无聊死了", False), ("I'm bored to death", False), ("好无聊，心里特别难受", True)],
)
def test_boredom_alone_brings_no_consolation(mei, text, is_consoled):
    enabled(mei).turn(text, at=on(0, 10))
    assert bool(scores(mei, on(0, 14))["emotional_care"].held) != is_consoled


def test_tiredness_and_joy_move_scores(z):
    z.user("a").turn("I'm exhausted", at=on(0, 10))
    z.user("b").turn("I'm so happy today!", at=on(0, 10))
    tired = scores(z.user("a"), on(0, 11))
    assert [tired[topic].parts["tired"] for topic in ("mood_check", "diary", "exercise")] == [10, -10, -15]
    assert scores(z.user("b"), on(0, 11))["exercise"].parts["positive"] == 5


@pytest.mark.parametrize(
    ("text", "word"), [("I have a job interview tomorrow", "interview"), ("我明天有個面試", "面試")]
)
def test_an_event_is_wished_well_and_asked_about_once(store, text, word):
    with Zhiji(store) as z:
        enabled(z.user("mei")).turn(text, at=on(0, 7))
    with Zhiji(store) as z:
        sent = [one for one in nudges(z.user("mei"), on(0, 8), 24 * 5, answer="👍") if word in one.text]
    assert [(one.topic, one.at.date()) for one in sent] == [("appointment", on(1).date()), ("follow_up", on(2).date())]


@pytest.mark.parametrize("spoil", ["private", "reject", "delete", "forget", "told", "cancelled"])
def test_an_event_is_not_asked_about_once_it_is_hidden_or_told(mei, spoil):
    enabled(mei).turn("I have a job interview tomorrow", at=on(0, 7))
    fact = fact_about(mei, "interview").id
    {
        "private": lambda: mei.profile.set_private(fact),
        "reject": lambda: mei.profile.reject(fact),
        "delete": lambda: mei.profile.delete(fact),
        "forget": lambda: mei.forget("interview"),
        "told": lambda: mei.turn("The interview was easy", at=on(1, 16)),
        "cancelled": lambda: mei.turn("They cancelled the interview", at=on(0, 16)),
    }[spoil]()
    assert not any("interview" in one.text for one in nudges(mei, on(2), 48))


def test_an_imported_past_event_triggers_nothing(mei):
    enabled(mei).observe([Message("user", "I have a job interview tomorrow", on(0, 7))])
    assert fact_about(mei, "interview") and not any("interview" in one.text for one in nudges(mei, on(1), 72))


def test_topics_wait_for_what_must_be_known(mei):
    assert scores(mei, on(9, 9))["medication"].held
    enabled(mei).turn("I take metformin every day", at=on(0, 7))
    mei.people.add("Anna", "sister", birthday="05-16", at=on(0))
    sent = nudges(mei, on(9), 24 * 4)
    assert "medication" in [one.topic for one in sent] and not any("metformin" in one.text for one in sent)
    assert [one.at.day for one in sent if "Anna's birthday" in one.text] == [13, 16]


def test_an_answer_hours_later_in_another_session_is_understood(mei):
    checkin = enabled(mei).nudge(at=on(0, 12))
    brief = mei.turn("Jo", at=on(0, 15), session="phone")
    assert checkin.topic == "onboarding" and checkin.text in brief.text and believed(mei, "nickname") == ["Jo"]


def test_a_later_greeting_is_no_answer(mei):
    assert enabled(mei).nudge(at=on(0, 12)).topic == "onboarding"
    assert mei.turn("hey there", at=on(0, 15)).learnt == ()


@pytest.mark.both_databases
def test_one_goes_out_once_between_workers_and_restarts(store):
    with Zhiji(store) as one, Zhiji(store) as other, ThreadPoolExecutor(4) as pool:
        enabled(one.user("mei"))
        sent = list(pool.map(lambda z: z.user("mei").nudge(at=on(0, 9)), [one, other] * 2))
    with Zhiji(store) as z:
        assert z.user("mei").nudge(at=on(0, 9.1)) is None
        assert z.user("mei").checkins.history() == [checkin for checkin in sent if checkin] != []


def test_a_queued_one_is_collected_once_and_not_after_opting_out(z):
    mei, bo = enabled(z.user("mei")), enabled(z.user("bo"))
    queued = mei.checkins.queue(at=on(0, 9))
    assert mei.checkins.pending(at=on(0, 10)) == [queued] and mei.checkins.pending(at=on(0, 14)) == []
    assert mei.checkins.collect(at=on(0, 10)) == [queued] and mei.checkins.collect(at=on(0, 10)) == []
    assert bo.checkins.queue(at=on(0, 9)) and not bo.checkins.disable().enabled
    assert bo.checkins.collect(at=on(0, 10)) == []


def test_a_yes_cannot_answer_a_check_in_that_was_never_collected(mei):
    enabled(mei).tool_called("health_log", {"note": "blood pressure 150/95"}, at=on(0, 9))
    assert mei.checkins.queue(at=on(0, 10)).topic == "offer"
    assert "You wrote first" not in mei.turn("yes", at=on(0, 10.1)).text
    assert believed(mei, "hypertension_risk") == []


def test_forgetting_a_check_in_does_not_refund_it(mei):
    enabled(mei).turn("I have a job interview tomorrow", at=on(0, 7))
    assert mei.nudge(at=on(2, 9)).topic == "follow_up"
    mei.forget("interview")
    assert "interview" not in stored(mei) and mei.nudge(at=on(2, 12)) is None


@pytest.fixture
def worded(store, model):
    with Zhiji(store, upstream=model.url, focus="never", deepen=False) as z:
        yield enabled(z.user("mei"))


def test_the_model_words_it(worded, model):
    model.reply = json.dumps({"send": True, "text": "Morning, sunshine."})
    assert worded.nudge(at=on(0, 9)).text == "Morning, sunshine." and "Good morning" in model.last_user_text


def test_the_model_may_decline_and_is_not_asked_again_at_once(worded, model):
    model.reply = json.dumps({"send": False})
    assert [worded.nudge(at=on(0, 9) + timedelta(hours=hours)) for hours in range(4)] == [None] * 4
    assert len(model.requests) == 1 and worded.checkins.status(at=on(0, 9)).sent_today == 0


@pytest.mark.parametrize(("reply", "calls"), [("no JSON here", 1), ('{"send": true, "text": "My sister says hi"}', 2)])
def test_the_template_stands_in_for_a_bad_answer(worded, model, reply, calls):
    model.reply = reply
    assert worded.nudge(at=on(0, 9)).text.startswith("Good morning") and len(model.requests) == calls


def test_opting_out_while_the_model_thinks_stops_it(worded, model):
    model.reply = lambda _: worded.checkins.disable() and json.dumps({"send": True, "text": "Hello."})
    assert worded.nudge(at=on(0, 9)) is None
