from datetime import UTC, date, datetime

import icalendar
import pytest

from talking import START, Reply, later, stored, talk
from zhiji.errors import InvalidInputError, NotFoundError


def standing(user, at=START):
    return [(plan.state, plan.on and plan.on.day) for plan in user.plans.all(at=at)]


def checkins(user, days):
    sent = (user.nudge(at=later(hours=hour)) for hour in range(1, 24 * days))
    return [one for one in sent if one]


@pytest.mark.parametrize(
    ("said", "then", "result"),
    [
        ("I have a job interview on Thursday", "They moved the interview to Friday", ("moved", 8)),
        ("I have a job interview on Thursday", "they called it off", ("called_off", 7)),
        ("我周四要去面试", "面试改到下周一了", ("moved", 11)),
        ("我周四要去面试", "面试取消了", ("called_off", 7)),
        ("I'm training for the Leeds marathon", "I finished the Leeds marathon today!", ("done", 4)),
    ],
)
def test_a_later_message_changes_the_plan_and_it_keeps_its_id(mei, said, then, result):
    talk(mei, said)
    (first,) = mei.plans.all(at=START)
    talk(mei, then)
    assert standing(mei) == [result]
    assert mei.plans.get(first.id, at=START).kind == first.kind


@pytest.mark.parametrize(
    "said",
    [
        "thermo resit thursday 9am. send help",
        "约了周四上午去车管所补证",
    ],
)
def test_a_terse_plan_is_kept_under_its_day_and_not_with_the_word_for_it(mei, said):
    talk(mei, said)
    (plan,) = mei.plans.all(at=START)
    assert plan.on == date(2026, 5, 7) and "thursday" not in plan.text and "周四" not in plan.text


@pytest.mark.parametrize("said", ["is the museum open on thursday", "周四天气怎么样", "see you on thursday"])
def test_a_day_alone_is_no_plan(mei, said):
    talk(mei, said)
    assert mei.plans.all(at=START) == []


def test_calling_off_one_plan_leaves_another_of_the_same_kind(mei):
    mei.plans.add("vet appointment", date(2026, 5, 7), at=START)
    talk(mei, "My dentist appointment is cancelled")
    assert standing(mei) == [("upcoming", 7)]


def test_undoing_a_move_brings_back_the_old_day(mei):
    brief = talk(mei, "I have a job interview on Thursday", "They moved the interview to Friday")
    assert "moved from 2026-05-07" in mei.turn("What should I wear for my interview?", at=later(days=1)).text
    mei.profile.undo(brief.learnt[0].id, brief.message_id)
    assert standing(mei) == [("upcoming", 7)]


def test_someone_elses_event_is_followed_up_once(mei):
    mei.checkins.enable("UTC", at=START)
    talk(mei, "My dad has his hip operation on Wednesday")
    asked = [one for one in checkins(mei, 6) if one.topic == "follow_up"]
    assert [(one.text, one.at.day) for one in asked] == [("How did your father's hip operation go?", 7)]


def test_no_follow_up_once_they_have_told_how_it_went(mei):
    mei.checkins.enable("UTC", at=START)
    talk(mei, "I have a job interview tomorrow")
    talk(mei, "The interview went really well", at=later(days=1, hours=10))
    assert "follow_up" not in [one.topic for day in (2, 3) if (one := mei.nudge(at=later(days=day, hours=4)))]


def test_the_first_task_of_a_conversation_brings_the_follow_up_as_an_opening(mei):
    talk(mei, "I have a job interview tomorrow", Reply("Good luck."))
    first = talk(mei, "How long do I boil an egg?", at=later(days=2, hours=4))
    second = talk(mei, "And how do I peel it?", at=later(days=2, hours=4, minutes=2))
    assert "How did the interview go?" in first.text and "How did the interview go?" not in second.text


def test_plans_are_added_edited_and_deleted_by_hand(mei):
    trip = mei.plans.add("Trip to Porto", "June 3rd", at=START)
    steps = [
        {"when": "2026-06-10 14:30"},
        {"state": "called_off"},
        {"text": "Trip to Lisbon"},
        {"state": "upcoming"},
        {"state": "done"},
    ]
    edited = [mei.plans.edit(trip.id, **step, at=later(minutes=n)) for n, step in enumerate(steps, 1)]
    assert [plan.state for plan in edited] == ["moved", "called_off", "called_off", "moved", "done"]
    assert edited[3].starts == datetime(2026, 6, 10, 14, 30, tzinfo=UTC) and edited[3].text == "Trip to Lisbon"
    assert [plan.id for plan in mei.plans.all()] == [trip.id]
    mei.plans.delete(trip.id)
    assert "Trip to" not in stored(mei)
    with pytest.raises(NotFoundError):
        mei.plans.get(trip.id)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"when": "whenever"}, "Cannot tell when"),
        ({"when": "every day"}, "Only a reminder"),
        ({"kind": "reminder"}, "needs a time"),
        ({"kind": "reminder", "when": "2020-01-01"}, "still to come"),
        ({"kind": "party"}, "must be one of"),
    ],
)
def test_a_bad_plan_is_refused(mei, given, cause):
    with pytest.raises(InvalidInputError, match=cause):
        mei.plans.add("Something", **given)
    assert mei.plans.all() == []


def test_the_calendar_holds_each_plan_as_text_and_no_private_one(mei):
    mei.profile.set("timezone", "Asia/Shanghai", at=START)
    mei.plans.add("复查;\nEND:VEVENT", "5月20号下午三点", at=START)
    mei.plans.add("Run 10k", kind="goal", at=START)
    mei.plans.add("Bins", "every Tuesday at 7pm", kind="reminder", at=START)
    mei.profile.set_private(mei.plans.add("Clinic", "Friday", at=START).id)
    calendar = icalendar.Calendar.from_ical(mei.plans.calendar(at=START))
    bins, check = calendar.events
    assert (str(check["summary"]), check.start) == ("复查;\nEND:VEVENT", datetime(2026, 5, 20, 7, tzinfo=UTC))
    assert bins["rrule"]["BYDAY"] == ["TU"] and len(bins.walk("VALARM")) == 1
    assert [str(todo["summary"]) for todo in calendar.todos] == ["Run 10k"]
