"""Stores are filled by a reader that is made to err, as an older one did, and then read again by the real one."""

import json

import pytest

from talking import START, Reply, believed, fact_about, later, stored, talk
from zhiji import Message, Zhiji
from zhiji.errors import ChatModelError, NotLearningError
from zhiji.reader.claims import Mention


def test_junk_goes_what_it_replaced_returns_and_what_was_missed_is_learnt(mei, misread):
    talk(mei, "I live in Oslo")
    oslo = fact_about(mei, "Oslo")
    misread(mei, "How do I move a file to Dropbox?", ("home", "Dropbox"), at=later(hours=1))
    misread(mei, "I work as a nurse", at=later(hours=2))
    assert believed(mei, "home") == ["Dropbox"]
    done = mei.reread()
    assert (done.messages, done.added, done.removed) == (3, 2, 1)
    assert (believed(mei, "job"), fact_about(mei, "Oslo")) == (["nurse"], oslo)
    assert "Dropbox" in mei.recall("move a file")[0].text


def test_what_is_read_the_same_way_again_is_left_untouched(mei, misread):
    talk(mei, "I live in Oslo", "我女儿叫朵朵", Reply("你做什么工作？"), "护士", "I moved to Bergen")
    misread(mei, "Sort this list", ("job", "list"), at=later(hours=1))
    mei.reread()
    before = stored(mei)
    assert (mei.reread().added, stored(mei)) == (0, before)


def test_what_the_person_added_confirmed_rejected_hid_or_edited_stays(mei, misread):
    mei.profile.set("vehicle", "tandem")
    misread(mei, "What is a good name for a parrot?", ("pets", "parrot"))
    misread(mei, "How does a kiln work?", ("habit", "kiln"))
    talk(mei, "I have asthma", "I live in Oslo", "I work as a nurse", at=later(hours=1))
    mei.profile.confirm(fact_about(mei, "parrot").id)
    mei.profile.set_private(fact_about(mei, "kiln").id)
    mei.profile.reject(fact_about(mei, "asthma").id)
    mei.profile.delete(fact_about(mei, "Oslo").id)
    mei.profile.edit(fact_about(mei, "nurse").id, "midwife")
    before = mei.facts()
    mei.reread()
    assert mei.facts() == before
    assert {fact.value for fact in before} == {"tandem", "parrot", "kiln", "midwife"}


def test_an_allergy_goes_only_when_it_is_read_as_someone_elses(mei, misread):
    misread(mei, "My nephew is allergic to peanuts", ("allergy", "peanuts"))
    misread(mei, "What goes well with sesame?", ("allergy", "sesame"))
    mei.reread()
    allergies = {
        (fact.subject, fact.value, fact.needs_confirmation) for fact in mei.facts() if fact.attribute == "allergy"
    }
    assert allergies == {("nephew", "peanuts", False), ("user", "sesame", True)}


def test_a_misread_person_goes_and_one_added_by_hand_stays(mei, misread):
    mei.people.add("Pandas", "colleague")
    misread(mei, "Is Django faster than Pandas?", *(("job", "faster", Mention(name=n)) for n in ("Django", "Pandas")))
    mei.reread()
    assert [(person.name, person.relationship) for person in mei.people.all()] == [("Pandas", "colleague")]
    assert [fact.attribute for fact in mei.facts()] == ["relationship"]


def test_no_control_is_obeyed_again_and_a_pause_is_respected(mei):
    mei.observe([Message("user", text, START) for text in ("I live in Oslo", "Forget about Oslo")])
    mei.reread()
    assert believed(mei, "home") == ["Oslo"]
    mei.pause()
    with pytest.raises(NotLearningError):
        mei.reread()


def test_history_goes_to_the_model_only_on_request_and_only_once(store, model):
    quote = "Sourdough starter, year nine"
    model.reply = json.dumps({"facts": [{"quote": quote, "attribute": "habit", "value": "sourdough starter"}]})
    with Zhiji(store, upstream=model.url, model="large") as z:
        mei = z.user("mei")
        mei.observe([Message("user", f"{quote}. Which flour next?", START)])
        mei.deepen(at=later(days=1))
        mei.reread()
        estimate = mei.reread_tokens()
        assert model.requests == []
        mei.reread(with_model=True)
        assert len(model.last_user_text) / 4 < estimate < len(model.last_user_text)
        mei.reread(with_model=True)
        assert (believed(mei, "habit"), mei.reread_tokens(), len(model.requests)) == (["Sourdough starter"], 0, 1)


def test_with_no_model_it_says_so_before_it_changes_anything(mei, misread):
    misread(mei, "Sort this list", ("job", "list"))
    with pytest.raises(ChatModelError):
        mei.reread(with_model=True)
    assert believed(mei, "job") == ["list"]
