"""Forgetting follows a person or a thing, and not its letters."""

import pytest

from exports import upload
from talking import START, Reply, believed, fact_about, later, stored, talk
from zhiji import Message
from zhiji.errors import InvalidInputError, NotLearningError
from zhiji.integrations.importing import import_history


def texts(user):
    return [message.text for message in user.history.messages()]


@pytest.mark.parametrize(
    ("about", "gone", "kept"),
    [
        (
            "my sister",
            ["My sister is called June", "June called about the car", "I had lunch with June"],
            ["The lease ends on 4 June", "We go camping in June", "Tom's sister is a vet"],
        ),
        ("Mark", ["My brother is called Mark", "Mark's van broke down"], ["Please mark my essay", "Mark my words"]),
        ("my dog", ["I have a dog called Pepper", "pepper was sick"], ["I'm allergic to dogs", "Add some pepper"]),
        ("老张", ["我同事叫老张", "老张今天请假了"], ["我在读《老张的哲学》"]),
        ("花生", ["我喜欢花生"], ["棉花生产过程是怎样的"]),
        ("2026", ["The 2026 budget is late"], ["I live in Oslo", "I love jazz"]),
        ("my sesame allergy", ["I'm allergic to sesame"], ["I'm allergic to latex"]),
    ],
)
def test_a_namesake_stays(mei, about, gone, kept):
    talk(mei, *gone, *kept)
    mei.history.set_summary("another", "Small talk.", at=START)
    mei.forget(about)
    assert texts(mei) == kept and "Small talk." in stored(mei)


def test_a_city_leaves_the_time_zone_and_a_subject_leaves_its_ban(mei):
    mei.profile.set("timezone", "Europe/Oslo", at=START)
    talk(mei, "I live in Oslo", "I lost a lot at poker")
    mei.interests.ban("poker")
    mei.forget("Oslo and poker")
    assert texts(mei) == [] and mei.standing().timezone == "Europe/Oslo"
    assert [interest.banned for interest in mei.interests.all() if interest.topic == "poker"] == [True]


def test_an_allergy_outlives_the_message_that_named_the_subject(mei):
    talk(mei, "My brother is called Tom", "I'm allergic to sesame like Tom")
    mei.forget("Tom")
    assert "Tom" not in stored(mei) or believed(mei, "allergy")
    assert believed(mei, "allergy")


def test_the_persons_own_name_is_not_offered(mei):
    talk(mei, "My name is Sara")
    assert mei.forget("Sarah", preview=True).items == ()


@pytest.mark.both_databases
def test_a_preview_erases_exactly_the_items_chosen(mei):
    talk(mei, "The divorce is dragging on", Reply("That is hard."), "The divorce lawyer rang")
    items = mei.forget("divorce", preview=True).items
    talk(mei, "More divorce papers came", at=later(minutes=9))
    first = next(item.id for item in items if item.kind == "message" and "dragging" in item.text)
    mei.forget("divorce", only=[first])
    assert texts(mei) == ["The divorce lawyer rang", "More divorce papers came"]
    with pytest.raises(InvalidInputError, match="preview"):
        mei.forget("divorce", only=["nonsense"])


def test_a_reply_goes_with_its_own_message_whatever_the_clock_says(mei):
    first, second = mei.turn("The divorce is final", at=START), mei.turn("Name a fish", at=later(seconds=1))
    mei.replied("A new start, then.", to=first, at=later(seconds=2))
    mei.replied("Cod.", to=second, at=later(seconds=3))
    mei.turn("The divorce cost a lot", at=later(hours=2))
    mei.replied("Lawyers do.", at=later(hours=1))
    mei.forget("divorce")
    assert texts(mei) == ["Name a fish", "Cod."]


def test_a_reply_goes_with_its_own_message_in_undated_imports(mei):
    for asked, answer in [("The divorce is final", "A new start, then."), ("Name a fish", "Cod.")]:
        import_history(mei, upload([{"role": "user", "content": asked}, {"role": "assistant", "content": answer}]))
    mei.forget("divorce")
    assert texts(mei) == ["Name a fish", "Cod."]


def test_a_reply_that_was_briefed_with_something_since_forgotten_is_not_kept(mei):
    talk(mei, "I live in Oslo")
    brief = mei.turn("Will I need an umbrella today?", at=later(days=1))
    mei.forget("Oslo")
    assert mei.replied("In Oslo, yes.", to=brief) is None


@pytest.mark.parametrize("message_id", ["1", None])
def test_a_forgotten_message_stays_out_though_a_fact_was_cut_from_it(mei, message_id):
    history = [Message("user", "I live in Oslo. I love jazz.", START, id=message_id)]
    history += [Message("assistant", "Good clubs there.", later(minutes=1))]
    mei.observe(history)
    mei.profile.delete(fact_about(mei, "jazz").id)
    mei.forget("Oslo")
    assert mei.observe(history).added == 0
    assert mei.observe([Message("user", history[0].text, START, id="elsewhere")]).added == 0


def test_a_forgotten_yes_blocks_no_other(mei):
    history = [Message("assistant", "Is the divorce final?", START), Message("user", "Yes", later(minutes=1))]
    mei.observe(history)
    mei.forget("divorce")
    assert mei.observe(history).added == 0
    assert (
        mei.observe([Message("assistant", "Tea?", later(minutes=5)), Message("user", "Yes", later(minutes=6))]).added
        == 2
    )


@pytest.mark.both_databases
def test_erasing_stops_an_import(z, mei):
    log = [
        {"role": "user", "content": f"Note {n} on the divorce", "at": later(minutes=n).isoformat()} for n in range(200)
    ]
    with pytest.raises(NotLearningError, match="erased"):
        import_history(mei, upload(log), progress=lambda done, total: done and z.user("mei").erase())
    assert z.users() == []


def test_a_denial_ends_only_the_allergy_that_it_names(mei):
    talk(mei, "I'm allergic to oat milk", "I'm allergic to eggs", "I'm not allergic to milk", "I'm not allergic to egg")
    assert believed(mei, "allergy") == ["oat milk"]


def test_erase_consent_and_import_bring_everything_back(mei):
    talk(mei, "I live in Oslo", "The divorce is dragging on")
    mei.forget("divorce")
    mei.checkins.enable("Asia/Tokyo", at=START)
    mei.checkins.configure(quiet_from="20:00", daily_limit=1, at=START)
    export = mei.export()
    mei.erase()
    mei.consent()
    talk(mei, "hello again", at=later(days=1))
    import_history(mei, upload(export))
    status = mei.checkins.status(at=later(days=1))
    assert (status.enabled, status.timezone, status.quiet_from.hour, status.daily_limit) == (True, "Asia/Tokyo", 20, 1)
    assert believed(mei, "home") == ["Oslo"]
    assert mei.observe([Message("user", "The divorce is dragging on", START)]).added == 0
