from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from talking import START, Reply, later, stored, talk
from zhiji import Message, Request, Zhiji

CONTRACT = "Remind me tomorrow at 9 to send the contract"
NINE = datetime(2026, 5, 5, 9, tzinfo=UTC)


def told(brief):
    return " ".join(part.text for part in brief.parts if part.section == "reminder")


def times(user):
    return [(plan.state, plan.starts) for plan in user.plans.all(kind="reminder")]


@pytest.mark.parametrize(
    ("said", "zone", "due", "text"),
    [
        (CONTRACT, "UTC", NINE, "Reminder: send the contract"),
        ("明早八点提醒我喂药", "Asia/Shanghai", NINE.replace(hour=0), "提醒你：喂药"),
        ("今晚十一點提醒我關瓦斯", "Asia/Taipei", START.replace(hour=15), "提醒你：關瓦斯"),
    ],
)
def test_it_comes_once_and_on_time_with_check_ins_off(z, mei, said, zone, due, text):
    mei.profile.set("timezone", zone, at=START)
    assert ":00" in told(talk(mei, said))
    early = due - timedelta(seconds=1)
    assert (z.due(at=early), mei.nudge(at=early), z.due(at=due)) == ([], None, ["mei"])
    assert mei.nudge(at=due).text == text
    assert mei.nudge(at=due) is None and z.due(at=later(days=9)) == []


@pytest.mark.both_databases
def test_one_of_several_workers_delivers_it_after_a_restart(store):
    with Zhiji(store) as z:
        talk(z.user("mei"), CONTRACT)
    with Zhiji(store) as one, Zhiji(store) as other, ThreadPoolExecutor(4) as pool:
        sent = pool.map(lambda z: z.user("mei").nudge(at=NINE), [one, other] * 2)
        assert len(list(filter(None, sent))) == 1


def test_a_queued_one_waits_for_a_poll_without_keeping_the_scheduler_busy(z, mei):
    talk(mei, CONTRACT)
    assert mei.checkins.queue(at=NINE) is None and z.due(at=NINE) == []
    assert [one.topic for one in mei.checkins.collect(at=later(days=3))] == ["reminder"]


def test_with_no_way_to_deliver_the_brief_says_so_and_the_next_one_raises_it(mei):
    assert "promise none" in told(talk(mei, CONTRACT))
    assert told(mei.turn("What is 2+2?", at=NINE - timedelta(minutes=1))) == ""
    for _ in range(2):  # A regenerated reply is told too.
        assert "send the contract" in told(mei.turn("hello", at=NINE, request=Request("hello")))
    assert told(mei.turn("thanks", at=NINE + timedelta(minutes=1))) == "" and mei.nudge(at=later(days=2)) is None


def test_a_host_that_polls_may_promise(mei):
    talk(mei, "hello")
    mei.nudge(at=START)
    assert "promise none" not in told(talk(mei, CONTRACT, at=later(minutes=20)))


def test_a_repeat_keeps_its_hour_when_the_clocks_change_and_missed_times_count_as_one(mei):
    saturday = datetime(2026, 3, 28, 6, tzinfo=UTC)
    mei.profile.set("timezone", "Europe/London", at=saturday)
    talk(mei, "remind me every day at 8am to take my tablets", at=saturday)
    hours = [saturday + timedelta(hours=hour) for hour in range(50)]
    assert [(at.day, at.hour) for at in hours if mei.nudge(at=at)] == [(28, 8), (29, 7), (30, 7)]
    assert [bool(mei.nudge(at=saturday + timedelta(days=9))) for _ in range(2)] == [True, False]


def test_the_hour_follows_a_time_zone_that_is_learnt_later(mei):
    assert "time zone is not known" in told(talk(mei, CONTRACT))
    mei.profile.set("timezone", "Asia/Shanghai", at=START)
    assert times(mei) == [("upcoming", NINE.replace(hour=1))]


def test_it_is_moved_listed_and_cancelled_in_speech(mei):
    talk(mei, CONTRACT, Reply("Will do."), "actually move that reminder to 11")
    assert times(mei) == [("moved", NINE.replace(hour=11))]
    assert "send the contract" in told(talk(mei, "what reminders do I have?", at=later(hours=2)))
    assert "cancelled" in told(talk(mei, "cancel the contract reminder", at=later(hours=4)))
    assert mei.nudge(at=later(days=2)) is None


def test_one_without_a_time_is_asked_about_and_a_bare_time_sets_it(mei):
    assert "Ask when" in told(talk(mei, "remind me to call the vet"))
    talk(mei, Reply("When?"), "tomorrow at 9", at=later(minutes=1))
    assert times(mei) == [("upcoming", NINE)]


def test_an_unclear_cancellation_cancels_nothing(mei):
    for text in ("Water the plants", "Pay the rent"):
        mei.plans.add(text, NINE, kind="reminder", at=START)
    assert "No reminder was set, moved or cancelled" in told(talk(mei, "cancel the gym reminder"))
    assert times(mei) == [("upcoming", NINE)] * 2


def test_none_is_set_by_history_a_paste_or_while_paused(mei):
    mei.observe([Message("user", CONTRACT, START)])
    talk(mei, f'Translate into French: "{CONTRACT}"')
    mei.pause()
    assert "No reminder was set" in told(talk(mei, CONTRACT))
    assert times(mei) == []


def test_it_is_forgotten_hidden_and_restored_with_the_rest(z, mei):
    talk(mei, CONTRACT)
    z.user("copy").transfer.restore(mei.export())
    assert z.user("copy").nudge(at=NINE).text == "Reminder: send the contract"
    mei.profile.set_private(mei.profile.set("note", "contract", at=START).id)
    assert [plan.text for plan in mei.plans.shareable()] == ["send the …"]
    mei.forget("contract")
    assert "contract" not in stored(mei) and mei.nudge(at=NINE) is None
