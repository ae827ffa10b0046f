import json
import re
import threading
from functools import partial

import pytest

from serving import wait_for
from talking import START, Reply, believed, fact_about, later, talk
from zhiji import Zhiji
from zhiji.reader.claims import Mention

MISSED = "Sourdough again, as every Sunday"  # The local reader finds no fact in it.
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
    return partial(Zhiji, store, upstream=model.url, model="large", small_model="small", focus="never")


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


@pytest.fixture
def mended(connected, model):
    """A person, and a call that has the model propose changes. It names things by words from the lines it is shown."""

    def mend(*changes):
        def reply(body):
            def number(words):
                return int(re.search(rf"^(\d+)\. .*{words}$", body["messages"][-1]["content"], re.MULTILINE)[1])

            return answer(*(one | {key: number(one[key]) for key in {"number", "into"} & set(one)} for one in changes))

        model.reply = reply
        mei.deepen(at=later(days=9))

    with connected(deepen=False) as z:
        yield (mei := z.user("mei")), mend


def test_the_model_corrects_a_misreading_and_drops_what_was_never_said(mended, misread):
    mei, mend = mended
    misread(mei, "the nephew cant have peanuts", ("allergy", "peanuts"))
    misread(mei, "moving the files to Dropbox", ("home", "Dropbox"))
    mend(
        {"action": "correct", "number": "peanuts", "about": "nephew", "quote": "nephew cant have peanuts"},
        {"action": "correct", "number": "Dropbox", "quote": "moving the files"},
    )
    assert [(fact.subject, fact.value) for fact in mei.facts()] == [("nephew", "nephew"), ("nephew", "peanuts")]


def test_the_model_ends_a_fact_but_only_doubts_an_allergy_and_needs_a_true_quote(mended, misread):
    mei, mend = mended
    misread(mei, "Vespa, Oslo, no eggs", ("vehicle", "Vespa"), ("home", "Oslo"), ("allergy", "eggs"))
    misread(mei, "scooter's gone, and eggs are fine now", at=later(minutes=5))
    mend(
        {"action": "end", "number": "Vespa", "quote": "scooter's gone"},
        {"action": "end", "number": "eggs", "quote": "eggs are fine now"},
        {"action": "end", "number": "Oslo", "quote": "I left Oslo"},
    )
    assert {(fact.value, fact.needs_confirmation) for fact in mei.facts()} == {("Oslo", False), ("eggs", True)}


def test_the_model_cannot_touch_what_the_person_vouched_for(mended, misread):
    mei, mend = mended
    misread(mei, "riding the Vespa in Oslo", ("vehicle", "Vespa"))
    mei.profile.confirm(fact_about(mei, "Vespa").id)
    mei.profile.set("home", "Bergen", at=START)
    mend(
        {"action": "end", "number": "Vespa", "quote": "riding the Vespa"},
        {"action": "correct", "number": "Bergen", "value": "Oslo", "quote": "in Oslo"},
        {"attribute": "home", "value": "Oslo", "quote": "in Oslo"},
    )
    assert (believed(mei, "vehicle"), believed(mei, "home")) == (["Vespa"], ["Bergen"])


def test_the_model_merges_facts_and_people_and_a_nickname_then_finds_the_one_person(mended, misread):
    mei, mend = mended
    misread(mei, "Joanna nurses, I jog", ("job", "nurse", Mention("sister", "Joanna")), ("habit", "jog"))
    misread(mei, "Jojo, that is Joanna, is 30. I run", ("age", "30", Mention(name="Jojo")), ("habit", "run"))
    misread(mei, "Tom knows Joanna", ("age", "50", Mention("boss", "Tom")))
    mend(
        {"action": "merge", "number": "Jojo", "into": "sister Joanna", "quote": "Jojo, that is Joanna"},
        {"action": "merge", "number": "Tom", "into": "sister Joanna", "quote": "Tom knows Joanna"},
        {"action": "merge", "number": "jog", "into": "run", "quote": "I run"},
    )
    misread(mei, "Jojo is in Hull", ("home", "Hull", Mention(name="Jojo")))
    assert {person.name for person in mei.people.all()} == {"Joanna", "Tom"}
    assert {fact.value for fact in mei.facts() if fact.subject == "Joanna"} == {"sister", "nurse", "30", "Jojo", "Hull"}
    assert [(fact.value, fact.times_said) for fact in mei.facts() if fact.attribute == "habit"] == [("run", 2)]
