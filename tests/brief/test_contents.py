"""What a brief holds for each kind of turn."""

import pytest

from talking import Reply, fact_about, later, talk
from zhiji import Zhiji
from zhiji.text.spelling import estimate_tokens


def live(user):
    days = [
        "I work as a vet and I live in Leeds",
        "I have anaemia",
        "My sister Anna is a pilot",
        "The landlord put the rent up to 1450",
        "My colleague Tom told me in confidence that he is on antidepressants",
        "Good news, the landlord agreed to 1350",
    ]
    for day, text in enumerate(days):
        talk(user, text, Reply("I see."), at=later(days=day))


def ask(user, text):
    return talk(user, text, at=later(days=7)).text


@pytest.mark.parametrize("text", ["What is 37 times 48?", "git squash last 3 commits"])
def test_an_impersonal_turn_gets_next_to_nothing(mei, text):
    live(mei)
    assert estimate_tokens(ask(mei, text)) < 60


def test_a_question_gets_its_thread_in_order(mei):
    live(mei)
    quoted = ask(mei, "How much is my rent?").partition("said earlier")[2]
    assert 0 < quoted.find("1450") < quoted.find("1350")


def test_a_summary_needs_no_word_in_common(mei):
    live(mei)
    brief = ask(mei, "summarise me")
    assert all(word in brief for word in ("vet", "Leeds", "Anna", "1350"))


def test_their_health_comes_with_food_and_a_colleagues_secret_only_when_they_confide(mei):
    live(mei)
    dinner = ask(mei, "What should I cook for dinner?")
    assert "anaemia" in dinner and "antidepressants" not in dinner
    assert "antidepressants" not in ask(mei, "Write a birthday card for Tom")
    assert "antidepressants" in ask(mei, "I'm really worried about Tom")


def test_a_hidden_relationship_is_not_in_the_portrait(mei):
    talk(mei, "My boyfriend is called Sam", "My sister is called Anna")
    mei.profile.set_private(fact_about(mei, "boyfriend").id)
    brief = ask(mei, "summarise me")
    assert "sister Anna" in brief and "boyfriend" not in brief and "In their life: sister Anna\n" in brief


def test_the_assistants_answer_comes_when_it_is_asked_for(mei):
    talk(mei, "Recommend a film for tonight", Reply("Try Winter Harbour."))
    assert "Winter Harbour" in ask(mei, "Which film did you recommend?")


def test_separate_occasions_can_be_counted(mei):
    for day in (0, 2, 4):
        talk(mei, "I went running today", at=later(days=day))
    assert ask(mei, "How many times did I go running?").count(': "I went running') == 3


def test_a_follow_up_is_read_with_its_conversation(mei):
    talk(mei, "Find me a cheaper kettle, under twenty pounds")
    brief = talk(mei, "Show me some hiking boots", Reply("These cost 90."), "Any cheaper ones?", at=later(days=5))
    assert "kettle" not in brief.text


def test_the_operators_budget_caps_even_a_summary(store):
    with Zhiji(store, brief_tokens=160) as z:
        live(mei := z.user("mei"))
        assert 100 < estimate_tokens(ask(mei, "summarise me")) <= 160


def test_recall_finds_what_was_added_by_hand_unless_it_is_private(mei):
    (fact,) = mei.profile.add("I am allergic to shellfish")
    assert [memory.message_id for memory in mei.recall("What am I allergic to?")] == [fact.id]
    mei.profile.set_private(fact.id)
    assert mei.recall("What am I allergic to?") == []


def test_by_default_no_model_is_asked_before_the_reply(store, model):
    with Zhiji(store, upstream=model.url, model="large") as z:
        brief = z.user("mei").turn("I failed my exam and I feel awful")
    assert (brief.focus, model.requests) == (None, [])
