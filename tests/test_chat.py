"""What a host that shows a chat needs: its own history, another reply, and answers by button."""

import pytest

from talking import START
from zhiji import Message, Zhiji
from zhiji.errors import InvalidInputError, NotFoundError
from zhiji.types import Line, Role


@pytest.fixture
def z(store, model):
    with Zhiji(store, upstream=model.url, deepen=False, focus="never") as opened:
        yield opened


def test_an_imported_message_is_answered_again_in_its_place(mei, model):
    mei.observe([Message("user", "I live in Oslo", START, "old"), Message("assistant", "Nice", START, "old")])
    question, reply = mei.history.messages()
    for model.reply in ("Lovely", "Cold"):
        mei.chat(question.text, again=question.id)
        assert [message.text for message in mei.history.messages()] == [question.text, model.reply]
        assert len(model.requests[-1]["messages"]) == 1
    assert [fact.times_said for fact in mei.facts()] == [1]
    with pytest.raises(NotFoundError):
        mei.chat(reply.text, again=reply.id)
    with pytest.raises(InvalidInputError):
        mei.chat("Cold", again=mei.history.messages()[-1].id)


def test_a_private_fact_reaches_the_model_neither_from_a_hosts_history_nor_again(mei, model):
    brief = mei.turn("I live in Zanzibar")
    mei.profile.set_private(brief.learnt[0].id)
    mei.chat("I live in Zanzibar", again=brief.message_id)
    history = [Line(Role.USER, "I live in Zanzibar", brief.message_id), Line(Role.ASSISTANT, "Zanzibar is warm")]
    mei.chat("Really?", history=history)
    assert "is warm" in str(model.requests) and "Zanzibar" not in str(model.requests)


def test_a_button_answers_only_the_question_that_is_open(mei):
    mei.turn("I'm allergic to peanuts", session="a")
    (control,) = mei.turn("Forget about peanuts", session="a").controls
    assert (control.name, control.found.facts, control.subjects) == ("ask_forget", 1, ("peanuts",))
    for about, session in [("erase", "a"), ("forget", "b")]:
        with pytest.raises(NotFoundError):
            mei.answer(about, True, session=session)
    assert [control.name for control in mei.answer("forget", False, session="a")] == ["kept"] and mei.facts()

    mei.turn("Forget about peanuts", session="a")
    assert mei.answer("forget", True, session="a")[0].done.facts == 1 and not mei.facts()
