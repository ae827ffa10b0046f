from datetime import date

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from talking import START, Reply, believed, fact_about, later, stored, talk
from zhiji import Message
from zhiji.errors import InvalidInputError, NotFoundError

pytestmark = pytest.mark.both_databases


def test_a_new_value_replaces_the_old_and_keeps_it_as_history(mei):
    talk(mei, "I live in Oslo", Reply("Oslo is lovely."), "I moved to Lima")
    assert believed(mei, "home") == ["Lima"]
    history = mei.profile.history(fact_about(mei, "Lima").id)
    assert [(fact.value, fact.status) for fact in history] == [("Oslo", "replaced"), ("Lima", "current")]
    assert "Oslo" not in mei.turn("Can you recommend a cafe near me?", at=later(days=1)).text
    assert "home: Lima" in mei.turn("Where do I live?", at=later(days=1)).text
    assert all(memory.outdated for memory in mei.recall("Oslo") if "Oslo" in memory.text)


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.permutations(range(5)))
def test_the_latest_statement_wins_in_whatever_order_it_is_imported(z, order):
    said = ["I live in Oslo", "I live in Lima", "I live in Oslo", "I live in Cork", "I live in Lima"]
    user = z.user(str(order))
    for day in order:
        user.observe([Message("user", said[day], later(days=day))])
    assert believed(user, "home") == ["Lima"]


def test_an_old_import_does_not_revive_what_was_withdrawn(mei):
    mei.turn("I'm not vegetarian any more", at=later(days=9))
    mei.observe([Message("user", "I'm vegetarian", START)])
    assert believed(mei, "diet") == []


def test_a_narrower_dislike_leaves_the_broader_liking(mei):
    talk(mei, "I love coffee", "I hate iced coffee")
    assert (believed(mei, "likes"), believed(mei, "dislikes")) == (["coffee"], ["iced coffee"])


def test_only_another_occasion_strengthens_a_fact(mei):
    first = talk(mei, "I live in Oslo").learnt[0].confidence
    assert mei.turn("I live in Oslo", at=later(minutes=2)).learnt[0].confidence == first
    assert mei.turn("I live in Oslo", at=later(days=2)).learnt[0].confidence > first
    assert len(mei.facts()) == 1


def test_an_unclear_conflict_waits_to_be_confirmed(mei):
    talk(mei, "My birthday is June 3rd", "My birthday is October 9th")
    doubtful = fact_about(mei, "10-09")
    assert doubtful.needs_confirmation and believed(mei, "birthday") == ["06-03"]
    assert mei.profile.confirm(doubtful.id).source == "confirmed"
    assert believed(mei, "birthday") == ["10-09"]


def test_events_fade_and_allergies_do_not(mei):
    talk(mei, "I have a job interview next Wednesday", "I'm allergic to sesame")
    assert {fact.kind for fact in mei.facts(at=later(days=9))} == {"event", "constraint"}
    assert {fact.kind for fact in mei.facts(at=later(days=4000))} == {"constraint"}


def test_dates_resolve_in_the_persons_time_zone(mei):
    mei.profile.set("timezone", "pacific/honolulu", at=START)
    (event,) = mei.turn("I have a job interview tomorrow", at=START).learnt
    assert event.on == date(2026, 5, 4)


def test_facts_can_be_added_and_edited(mei):
    (job,) = mei.profile.add("I work as a florist")
    (note,) = mei.profile.add("Blue folder, top shelf")
    assert (job.attribute, job.source, note.value) == ("job", "manual", "Blue folder, top shelf")
    edited = mei.profile.edit(note.id, "Red folder")
    assert [fact.value for fact in mei.facts()] == ["florist", "Red folder"]
    assert [fact.id for fact in mei.profile.history(note.id)] == [note.id, edited.id]
    with pytest.raises(NotFoundError):
        mei.profile.edit("missing", "x")
    with pytest.raises(InvalidInputError, match="time zone"):
        mei.profile.set("timezone", "Mars")


def everything_shown(user):
    recalled = [memory.text for memory in user.recall("diabetes")]
    summaries = [conversation.summary for conversation in user.history.conversations()]
    return " ".join([*recalled, *summaries, user.turn("What do you know about me?", at=later(days=1)).text])


@pytest.mark.parametrize("action", ["set_private", "reject", "delete"])
def test_hiding_a_fact_covers_its_words_everywhere(mei, action):
    talk(mei, "I live in Oslo. I have diabetes.", Reply("Living with diabetes takes care."))
    assert "diabetes" in everything_shown(mei)
    getattr(mei.profile, action)(fact_about(mei, "diabetes").id)
    assert "diabetes" not in everything_shown(mei)
    assert "Oslo" in mei.recall("Oslo")[0].text
    assert ("diabetes" in stored(mei)) == (action != "delete")
    mei.turn("I have diabetes.", at=later(days=2))
    assert ("diabetes" in everything_shown(mei)) == (action != "set_private")


def test_a_private_fact_can_be_made_public_again(mei):
    talk(mei, "I have diabetes.")
    fact = mei.profile.set_private(fact_about(mei, "diabetes").id)
    mei.profile.set_private(fact.id, False)
    assert mei.recall("diabetes")[0].text == "I have diabetes."


def test_rejecting_a_mistake_restores_what_it_replaced(mei):
    talk(mei, "I live in Oslo", "I live in Lima")
    mei.profile.reject(fact_about(mei, "Lima").id)
    assert believed(mei, "home") == ["Oslo"]
    assert not mei.recall("Oslo")[0].outdated


def test_how_they_like_comfort_is_briefed_only_when_they_are_upset(mei):
    mei.profile.set("comfort_style", "just listen")
    assert "just listen" not in mei.turn("Convert 3 miles to km").text
    assert "just listen" in mei.turn("I failed my driving test and I feel miserable").text


def test_preferences_take_chinese_values_and_clear(mei):
    assert mei.set_preference("style", "简洁") == {"verbosity": "concise"}
    assert mei.set_preference("verbosity", "") == {}


def test_conversations_have_dated_summaries_and_can_be_cleared(mei):
    talk(mei, "I live in Oslo", Reply("Nice."), "ok", "hm", "sure", "I'm allergic to sesame", session="first")
    talk(mei, "Fix this query", at=later(days=1), session="second")
    second, first = mei.history.conversations()
    assert (first.started, first.messages, second.summary) == (START, 6, "Fix this query")
    assert "Oslo" in first.summary and "sesame" in first.summary and "Nice" not in first.summary
    assert mei.history.clear("first") == 6
    assert [conversation.session for conversation in mei.history.conversations()] == ["second"]
    assert believed(mei, "home") == ["Oslo"]


def test_private_words_are_covered_inside_other_facts(mei):
    talk(mei, "I have diabetes.", "I have an appointment at the diabetes clinic next Wednesday")
    mei.profile.set_private(next(fact.id for fact in mei.facts() if fact.value == "diabetes"))
    shown = everything_shown(mei)
    assert "clinic" in shown and "diabetes" not in shown


def test_home_is_briefed_for_local_questions(mei):
    talk(mei, "I live in Oslo")
    assert "Oslo" in mei.turn("Will I need an umbrella today?", at=later(days=1)).text
