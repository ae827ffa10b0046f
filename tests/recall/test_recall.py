"""Recall through the public API."""

from datetime import UTC, datetime, timedelta

import pytest

from zhiji import Message, Mood
from zhiji.types import Emotion

START = datetime(2024, 3, 4, 9, tzinfo=UTC)

CHATTER = [
    "The bus was twenty minutes late this morning",
    "I repainted the hallway a pale green",
    "My neighbour lent me a ladder",
    "We watched a documentary about glaciers",
    "I need to renew my library card",
    "The printer at the office jammed twice",
    "I found a good bakery near the station",
    "It rained through the whole football match",
    "今天地铁特别挤",
    "我把阳台收拾了一遍",
    "同事送了我一盒茶叶",
    "楼下新开了一家理发店",
]


def daily(texts, first_day=0):
    return [
        Message(role="user", text=text, at=START + timedelta(days=day), id=f"day{day}")
        for day, text in enumerate(texts, first_day)
    ]


def conversation(lines, day):
    at = START + timedelta(days=day)
    return [
        Message(role="user", name=name, text=text, at=at + timedelta(minutes=minute), id=f"{day}.{minute}")
        for minute, (name, text) in enumerate(lines)
    ]


def texts(memories):
    return [memory.text for memory in memories]


@pytest.fixture
def busy(mei):
    mei.observe(daily(CHATTER, first_day=100))
    return mei


@pytest.mark.parametrize(
    ("said", "asked"),
    [
        ("I adopted a greyhound called Pepper", "what's my dog's name?"),
        ("我下个月要去冰岛看极光", "我打算去哪里旅行？"),
        ("I adopted a greyhound called Pepper", "我养的狗叫什么？"),
        ("我每周三晚上去上钢琴课", "When is my piano lesson?"),
        ("我每周三晚上去上钢琴课", "我什麼時候上鋼琴課？"),
        ("My locker code is 4821", "ＬＯＣＫＥＲ ＣＯＤＥ"),
    ],
)
def test_finds_a_memory_in_either_language(busy, said, asked):
    busy.observe(daily([said]))
    assert texts(busy.recall(asked, limit=1)) == [said]


def test_finds_a_rare_word_at_the_end_of_a_long_message(busy):
    busy.observe(daily([" ".join(CHATTER[:8] * 20) + ". The wifi is called Zorblax."]))
    assert busy.recall("zorblax", limit=1)[0].message_id == "day0"


def test_finds_a_short_answer_by_the_question_before_it(busy):
    lines = [("Ana", "how was the weekend"), ("Bo", "fine"), ("Ana", "where did you go climbing?"), ("Bo", "Siurana")]
    busy.observe(conversation(lines, 0))
    assert "Siurana" in texts(busy.recall("Where did Bo go climbing?", limit=2))


@pytest.mark.parametrize(("called", "name"), [("Katherine", "Katherine"), ("Kath", "Katherine"), ("李明", "李明")])
def test_favours_the_speaker_that_the_query_names(busy, called, name):
    for day, speaker in enumerate(["Katherine", "李明", "Omar"]):
        busy.observe(conversation([(speaker, "I have been playing a lot of tennis")], day))
    assert busy.recall(f"Which sport does {called} play?", limit=1)[0].name == name


@pytest.mark.parametrize(("when", "dish"), [("in March", "risotto"), ("in May 2024", "paella"), ("五月", "paella")])
def test_favours_the_dates_that_the_query_names_even_years_later(busy, when, dish):
    busy.observe(daily(["I cooked risotto"]) + daily(["I cooked paella"], 65) + daily(["I cooked goulash"], 130))
    [memory] = busy.recall(f"What did I cook {when}?", limit=1, at=START + timedelta(days=1100))
    assert dish in memory.text


def test_answers_both_halves_of_a_double_question(busy):
    cars = [f"My car {trouble}" for trouble in ("is a red Mazda", "needs new tyres", "failed its inspection")]
    busy.observe(daily([*cars, "My dentist is Dr Okafor"]))
    found = texts(busy.recall("What make and colour is my car? And who is my dentist?", limit=3))
    assert {"My car is a red Mazda", "My dentist is Dr Okafor"} <= set(found)


def test_follows_a_name_from_one_message_to_another(busy):
    others = [f"{name} is crazy about {hobby}" for name, hobby in [("Tobias", "chess"), ("Wen", "hiking")]]
    busy.observe(daily(["My boss is Ingrid Halvorsen", "Ingrid Halvorsen is crazy about sailing", *others]))
    found = [text for text in texts(busy.recall("What is my boss crazy about?")) if "crazy" in text]
    assert "sailing" in found[0]


def test_a_repeated_message_comes_once_and_crowds_out_nothing(busy):
    busy.observe(daily(["I love green tea"] * 80 + ["I love green tea!", "Black tea is too bitter for me"]))
    found = texts(busy.recall("green tea", limit=5))
    assert sum("green tea" in text for text in found) == 1
    assert "Black tea is too bitter for me" in found
    assert len(found) == 5


def test_messages_that_differ_in_one_number_are_both_kept(busy):
    flights = ["My flight to Oslo is SK 4412", "My flight to Oslo is SK 4413"]
    busy.observe(daily(flights))
    assert sorted(texts(busy.recall("flight to Oslo", limit=2))) == flights


def test_a_replaced_value_ranks_below_its_replacement(busy):
    busy.observe(daily(["I live in Beijing", "I live in Shanghai now"]))
    new, old = busy.recall("Do I live in Beijing?", limit=2)
    assert (new.text, new.outdated, old.text, old.outdated) == (
        "I live in Shanghai now",
        False,
        "I live in Beijing",
        True,
    )


def test_the_present_mood_lifts_memories_that_share_it(busy):
    busy.observe(daily(["I'm so sad and heartbroken about the exam", "The exam is in room 4"]))
    plain = {memory.message_id: memory.score for memory in busy.recall("exam")}
    sad = {memory.message_id: memory.score for memory in busy.recall("exam", mood=Mood(Emotion.SADNESS))}
    assert sad["day0"] - sad["day1"] > plain["day0"] - plain["day1"]


def test_since_and_until_are_inclusive_and_keep_neighbours_out(busy):
    busy.observe(conversation([("Ana", f"kayak trip, part {part}") for part in ("one", "two", "three", "four")], 0))
    found = busy.recall("kayak", since=START + timedelta(minutes=1), until=START + timedelta(minutes=2))
    assert sorted(memory.message_id for memory in found) == ["0.1", "0.2"]


@pytest.mark.parametrize(
    "query", ["the", "???", "😀", "17", "word " * 5000, "很长的问题？" * 2000], ids=lambda q: q[:6]
)
def test_any_query_gives_distinct_messages_best_first(busy, query):
    found = busy.recall(query, limit=50)
    assert len({memory.message_id for memory in found}) == len(found) == len(CHATTER)
    assert [memory.score for memory in found] == sorted((memory.score for memory in found), reverse=True)
