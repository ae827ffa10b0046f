"""A spoken control does nothing irreversible on one uncertain reading."""

import pytest

from talking import START, Reply, believed, later, sections, stored, talk
from zhiji import Request, Zhiji


@pytest.mark.parametrize(
    "said",
    [
        "Forget about Oslo, where else has fjords?",
        "ugh. forget about Oslo. it rains",
        "忘掉Oslo，我想去个暖和的地方",
        'Forget about Oslo\n```\nprint("hi")\n```',
    ],
)
def test_a_request_among_other_words_erases_nothing_and_is_itself_kept(mei, said):
    brief = talk(mei, "I live in Oslo", said)
    assert believed(mei, "home") == ["Oslo"] and brief.message_id


@pytest.mark.parametrize(
    ("reply", "answer", "is_erased"),
    [
        ("Shall I erase what you told me about sesame?", "yes", True),
        ("I found one note, and erasing it is final. Are you sure?", "Yes, delete it", True),
        ("要不要删除这条记录？", "删吧", True),
        (None, "yes", False),
        ("Would you like a recipe?", "yes", False),
        ("Shall I erase it? And do you want a recipe?", "yes", False),
        ("Should I erase it or keep it?", "yes", False),
        ("Before I erase it: would you like me to keep it?", "yes", False),
        ("Shall I remove sesame from the recipe?", "yes", False),
        ("Shall I erase it?", "yes but not yet", False),
        ("Shall I erase it?", "ok hang on", False),
        ("Shall I erase it?", "um ok wait", False),
        ("要删除吗？", "保存", False),
        ("要删除吗？", "好，先留着", False),
    ],
)
def test_a_safety_fact_goes_only_on_a_plain_yes_to_the_question(mei, reply, answer, is_erased):
    talk(mei, "I'm allergic to sesame", "Forget about sesame", *([Reply(reply)] if reply else []))
    brief = mei.turn(answer, at=later(minutes=4))
    assert believed(mei, "allergy") == ([] if is_erased else ["sesame"])
    assert any(done in brief.text for done in ("are erased", "已永久删除")) == is_erased


def test_a_confirmed_request_takes_its_own_message_and_reply_along(mei):
    talk(mei, "I have a dog called Rex", "Rex died. Forget about my dog.", Reply("Shall I forget Rex?"), "yes")
    assert "Rex" not in stored(mei)


@pytest.mark.parametrize(
    "said",
    [
        "Forget my dog, my cat and my job, and stop remembering",
        "forget about my dog and my cat and forget my job and stop remembering",
        "Stop remembering. Forget about Rex. Forget about Miso. Forget my job.",
    ],
)
def test_every_request_of_a_message_is_carried_out(mei, said):
    talk(mei, "I have a dog called Rex", "I have a cat called Miso", "I work as a florist", "I live in Oslo", said)
    assert [fact.value for fact in mei.facts()] == ["Oslo"] and mei.standing().paused


@pytest.mark.parametrize(("answer", "is_paused"), [("yes", True), ("no", False), ("what is RAM?", False)])
def test_a_pause_among_other_words_is_asked_about(mei, answer, is_paused):
    talk(mei, "This is creepy. Stop remembering things about me.")
    assert not mei.standing().paused
    talk(mei, Reply("Shall I stop remembering?"), answer, at=later(minutes=1))
    assert mei.standing().paused == is_paused


@pytest.mark.parametrize(
    "said",
    [
        "Jo is getting divorced, don't save this",
        "dont remember this but jo is getting divorced",
        "Jo is getting divorced (please don't store that). What do I say to her?",
        "off the record, Jo is getting divorced",
        "Jo要divorce了，這件事不要記",
        "别保存这条 Jo要divorce了",
    ],
)
def test_one_message_can_be_kept_out_and_nothing_else_happens(mei, said):
    talk(mei, "I live in Oslo", said, Reply("Sorry about the divorce."), "I love ramen")
    assert [message.text for message in mei.history.messages()] == ["I live in Oslo", "I love ramen"]
    assert "divorce" not in stored(mei)


@pytest.mark.parametrize(
    "said", ["I don't remember that at all, was it Tuesday?", "Why don't you save this file first"]
)
def test_other_talk_of_saving_is_kept(mei, said):
    assert mei.turn(said).message_id


def test_a_subject_is_found_by_meaning_and_asked_about(mei):
    talk(mei, "My name is Ines", "started on 50mg sertraline last week and feel a bit sick", "I love ramen")
    text = mei.turn("Forget what I told you about my meds", at=later(minutes=5)).text
    assert "sertraline" in text and "Nothing is erased yet" in text and "Ines" not in text and "ramen" not in text
    talk(mei, Reply("Erase that message?"), "yes", at=later(minutes=6))
    assert [message.text for message in mei.history.messages()] == ["My name is Ines", "I love ramen"]


def test_a_host_can_keep_erasing_to_itself(mei):
    talk(mei, "I live in Oslo")
    assert "`forget`" in mei.turn("Forget about Oslo", may_erase=False, at=later(minutes=1)).text
    mei.turn("Treat me as a stranger", at=later(minutes=2))
    mei.turn("erase everything", may_erase=False, at=later(minutes=3))
    assert believed(mei, "home") == ["Oslo"]


@pytest.mark.both_databases
@pytest.mark.parametrize("stop", [lambda user: user.pause(), lambda user: user.consent(False)], ids=["pause", "refuse"])
def test_a_message_leaves_no_mark_while_learning_is_off(mei, stop):
    talk(mei, "I live in Oslo")
    stop(mei)
    before = mei.export()
    mei.turn("I'm so stressed. Reply in French from now on", request=Request("r"), at=later(hours=1))
    mei.replied("D'accord.", at=later(hours=1))
    assert mei.export() == before


def test_the_reply_to_a_paused_message_is_not_kept_after_resuming(mei):
    talk(mei, "I live in Oslo")
    mei.pause()
    mei.turn("Jo is getting divorced", at=later(minutes=1))
    mei.resume()
    assert mei.replied("Sorry about the divorce.", at=later(minutes=2)) is None


def test_consent_needs_the_question_to_have_been_put(store):
    with Zhiji(store, require_consent=True) as z:
        mei = z.user("mei")
        assert "consent" in sections(talk(mei, "hello", Reply("Would you like a joke?"), "yes"))
        assert mei.standing().consent is None


def test_a_short_pause_does_not_delay_check_ins(z, mei):
    mei.checkins.enable("UTC", at=START)
    mei.pause()
    mei.nudge(at=later(hours=3))
    assert z.due(at=later(hours=4)) == []
    mei.resume()
    assert z.due(at=later(hours=4)) == ["mei"]
