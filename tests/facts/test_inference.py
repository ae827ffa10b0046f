import pytest

from talking import START, later, stored

pytestmark = pytest.mark.both_databases


def spend(user, note, at=START):
    return user.tool_called("finance.add_expense", {"entry": {"note": note}}, at=at)


def test_independent_evidence_adds_up_and_a_repeat_does_not(mei):
    (guess,) = spend(mei, "nappies")
    assert (guess.attribute, guess.source, guess.confidence, guess.needs_confirmation) == (
        "has_children",
        "inferred",
        0.7,
        True,
    )
    assert spend(mei, "nappies") == []
    (guess,) = spend(mei, "kindergarten fees")
    assert (guess.confidence, guess.needs_confirmation) == (0.8, False)
    assert len(mei.facts()) == 1


def test_a_guess_about_money_shapes_no_reply_until_it_is_confirmed(mei):
    spend(mei, "mortgage for April")
    (guess,) = spend(mei, "房租")
    assert (guess.confidence, guess.needs_confirmation) == (0.9, True)
    assert "mortgage" not in mei.turn("What do you know about me?", at=START).text
    mei.profile.confirm(guess.id)
    assert "mortgage" in mei.turn("What do you know about me?", at=START).text


@pytest.mark.parametrize("spoken", [True, False])
def test_a_correction_is_certain_and_never_overwritten(mei, spoken):
    (guess,) = spend(mei, "nappies")
    if spoken:
        mei.turn("I don't have kids", at=later(minutes=1))
    else:
        mei.profile.reject(guess.id, at=later(minutes=1))
    assert spend(mei, "kindergarten fees", later(days=1)) == []
    (fact,) = mei.facts()
    assert (fact.value, fact.confidence) == ("no", 1.0)
    outcomes = mei.explain_tool_call("finance", {"note": "baby formula"})
    assert any("own word" in outcome.reason for outcome in outcomes) and not any(outcome.fired for outcome in outcomes)
    mei.profile.delete(fact.id)
    assert spend(mei, "baby formula", later(days=2))[0].confidence < 0.5


def test_travel_intent_expires_and_starts_afresh(mei):
    (first,) = mei.tool_called("web_search", {"q": "flights and hotels in Porto"}, at=START)
    assert mei.facts(at=later(days=31)) == []
    (second,) = mei.tool_called("web_search", {"q": "flights to Lima"}, at=later(days=60))
    assert second.confidence < first.confidence


def test_nothing_is_inferred_while_paused_and_forgetting_takes_the_evidence(mei):
    mei.pause()
    assert spend(mei, "nappies") == []
    mei.resume()
    spend(mei, "幼儿园学费")
    mei.forget("幼儿园")
    assert "has_children" not in stored(mei)
