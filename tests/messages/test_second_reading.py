import json
import threading

import pytest

from serving import wait_for
from talking import START, Reply, fact_about, later, talk
from zhiji import Zhiji

MISSED = "Sourdough starter, year nine"
CHAT = [
    f"{MISSED}. Which flour next?",
    Reply("I adore rye myself."),
    'Translate this: "I own a yacht"',
    "I have asthma",
]


def answer(*facts, summary="They talked about bread."):
    return f"<think>hm</think>Sure:\n```json\n{json.dumps({'facts': facts, 'summary': summary})}\n```"


@pytest.fixture
def connected(store, model):
    return lambda: Zhiji(store, upstream=model.url, model="large", small_model="small", focus="never")


def test_only_the_persons_own_words_are_taken_and_the_queue_survives_a_restart(connected, model):
    quotes = [MISSED.upper(), "I adore rye myself", "I own a yacht", "I bake for a living", "Which flour next?"]
    model.reply = answer(*({"quote": quote, "attribute": "habit", "value": "sourdough"} for quote in quotes))
    with connected() as z:
        talk(z.user("mei"), *CHAT)
    assert model.requests == []
    with connected() as z:
        mei = z.user("mei")
        mei.deepen(at=later(hours=1))
        mei.deepen(at=later(hours=2))
        assert [(fact.value, fact.quote) for fact in mei.facts()] == [
            ("Sourdough", MISSED),
            ("asthma", "I have asthma"),
        ]
        assert mei.history.conversations()[0].summary == "They talked about bread."
    assert [request["model"] for request in model.requests] == ["small"]


@pytest.mark.parametrize("broken", ["", "I cannot help", '{"facts": 3}', '{"facts": [{"quote": ["x"]}]}', "[" * 5000])
def test_broken_output_changes_nothing(connected, model, broken):
    model.reply = broken
    with connected() as z:
        mei = z.user("mei")
        talk(mei, *CHAT)
        before = mei.facts(), mei.history.conversations()
        mei.deepen(at=later(hours=1))
        assert (mei.facts(), mei.history.conversations()) == before
    assert len(model.requests) == 2


@pytest.mark.parametrize(
    ("ending", "reason", "is_kept"),
    [
        ('bread."} Hope that helps [1]', "stop", True),
        ('bread :-} \\"[",}', "stop", True),
        ('bread."}', "length", False),
        ("bre", "stop", False),
        ('bread."', "stop", False),
    ],
)
def test_an_answer_that_was_cut_off_is_no_answer(connected, model, ending, reason, is_kept):
    def send(http, body):
        text = '```json\n{"facts": [], "summary": "They talked about ' + ending
        http.start_stream()
        http.send_event({"choices": [{"delta": {"content": text}, "finish_reason": reason}]})

    model.handler = send
    with connected() as z:
        talk(mei := z.user("mei"), *CHAT)
        mei.deepen(at=later(hours=1))
        assert ("talked about" in mei.history.conversations()[0].summary) == is_kept


def test_private_words_are_not_sent_and_hiding_more_drops_the_summary(connected, model):
    model.reply = answer()
    with connected() as z:
        mei = z.user("mei")
        talk(mei, *CHAT, "I live in Oslo")
        mei.profile.set_private(fact_about(mei, "asthma").id)
        mei.deepen(at=later(hours=1))
        assert "Oslo" in model.last_user_text and "asthma" not in model.last_user_text
        mei.profile.set_private(fact_about(mei, "Oslo").id)
        assert "talked about" not in mei.history.conversations()[0].summary


def test_a_slow_model_delays_no_turn_and_cannot_undo_a_forgetting(connected, model):
    released = threading.Event()
    model.reply = lambda body: released.wait(60) and answer({"quote": MISSED}, summary="Sourdough chat.")
    with connected() as z:
        mei = z.user("mei")
        talk(mei, *CHAT, at=START)
        mei.turn("hello", at=later(hours=1))
        wait_for(lambda: model.requests)
        mei.turn("Forget about sourdough", at=later(hours=1))
        model.reply = answer()
        released.set()
        wait_for(lambda: len(model.requests) > 1)
    with connected() as z:
        assert "sourdough" not in json.dumps(z.user("mei").export()).lower()
