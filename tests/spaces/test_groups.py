import pytest

from talking import START, believed, later, stored, talk


@pytest.fixture
def group(mei):
    for minute, (name, text) in enumerate(
        [("Ann", "I'm vegan"), ("Bo", "I'm allergic to shellfish"), ("Cy", "I live in Leeds")]
    ):
        mei.turn(text, speaker=name, at=later(minutes=minute))
        mei.replied(f"Noted, {name}.", at=later(minutes=minute))
    return mei


def test_each_speakers_facts_and_replies_are_their_own(group):
    facts = {name: [fact.value for fact in group.speaker(name).facts()] for name in ("Ann", "Bo", "Cy")}
    assert facts == {"Ann": ["vegan"], "Bo": ["shellfish"], "Cy": ["Leeds"]}
    assert (group.facts(), group.history.messages()) == ([], [])
    assert group.speaker("Bo").history.messages()[-1].text == "Noted, Bo."


def test_a_brief_says_whose_each_constraint_is_and_holds_nothing_private(group):
    talk(group, "My name is Cy", "I'm allergic to peanuts", "I hate eating out since my divorce", at=later(hours=1))
    brief = group.turn("Where should we all go to eat out tonight?", speaker="Cy", at=later(hours=2))
    assert "Ann, diet: vegan" in brief.text and "Bo, allergy: shellfish" in brief.text
    assert "peanuts" not in brief.text and "divorce" not in brief.text
    assert "shellfish" not in talk(group, "What should I cook tonight?", at=later(hours=3)).text


def test_what_another_speaker_said_is_recalled_with_their_name(group):
    group.turn("I booked the karaoke room for Saturday at eight", speaker="Ann", at=later(hours=1))
    brief = group.turn("When is the karaoke room booked for?", speaker="Bo", at=later(days=1))
    assert 'Ann: "I booked the karaoke room' in brief.text


def test_a_control_affects_only_its_speaker(group):
    talk(group, "I live in Hull", at=START)
    group.turn("stop remembering", speaker="Bo", at=later(hours=1))
    assert [user.standing().learning for user in (group, group.speaker("Ann"), group.speaker("Bo"))] == [
        True,
        True,
        False,
    ]
    group.turn("forget about Leeds", speaker="Ann", at=later(hours=1))
    assert believed(group.speaker("Cy"), "home") == ["Leeds"]
    group.turn("Where should we go for dinner?", speaker="Cy", at=later(hours=1))
    for text in ("erase everything", "erase everything"):
        group.turn(text, speaker="Ann", at=later(hours=2))
        group.replied('To confirm, say "erase everything".', at=later(hours=2))
    left = stored(group)
    assert "vegan" not in left and all(word in left for word in ("shellfish", "Leeds", "Hull"))


def test_a_speakers_export_is_only_theirs_and_erasing_the_id_covers_the_group(group):
    assert "shellfish" not in stored(group.speaker("Ann"))
    group.erase()
    assert group.spaces.current().speakers == ()
