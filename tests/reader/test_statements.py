"""What is claimed by a message."""

import random
from collections import Counter, defaultdict
from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest

from talking import believed as held
from talking import later, talk
from zhiji.reader.claims import Mention
from zhiji.text.attributes import attributes

SENTENCES = Path(__file__).with_name("fact_sentences")


@pytest.fixture(scope="module")
def read(reading):
    return lambda text, **context: reading(text, **context).claims


def believed(claims):
    return [claim for claim in claims if claim.holds and claim.is_believed]


def pairs(claims):
    return {(claim.attribute, claim.value) for claim in claims}


def labelled(name):
    """Rows are `[question >> ]message => label; label`, under a `[language]` heading."""
    for line in (SENTENCES / name).read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            language = line.strip("[]")
        elif line and not line.startswith("#"):
            said, _, labels = line.partition(" =>")
            question, _, text = said.rpartition(" >> ")
            yield language, question or None, text, [label.strip() for label in labels.split(";") if label.strip()]


def fits(label, claim):
    """A label is `[[relationship.]attribute=]words`. The words must be in the value: a quote proves nothing."""
    head, _, words = label.rpartition("=")
    relationship, _, attribute = head.rpartition(".")
    about = claim.about or Mention("")
    value = f"{claim.value} {about.name}" if claim.attribute == "relationship" else claim.value
    is_named = words.lower() in value.lower() or value.lower() in words.lower()
    return relationship == about.relationship and attribute in ("", claim.attribute) and is_named


def found_share(read, name):
    counts = defaultdict(Counter)
    for language, question, text, labels in labelled(name):
        claims, wanted = believed(read(text, last_reply=question)), [one for one in labels if not one.startswith("!")]
        counts[language].update(
            wanted=len(wanted), found=sum(any(fits(one, claim) for claim in claims) for one in wanted)
        )
    return {language: count["found"] / count["wanted"] for language, count in counts.items()}


@pytest.mark.parametrize("name", ["held_out.txt", "unseen.txt"])
def test_most_plain_statements_are_read_and_wrong_values_earn_nothing(read, name):
    assert min(found_share(read, name).values()) >= 0.75
    spoilt = found_share(lambda text, **context: [replace(one, value="banana") for one in read(text, **context)], name)
    assert max(spoilt.values()) < 0.1


def test_values_and_quotes_are_as_typed_and_short(read):
    claims = read("今天下雨！我住在臺中，對Ｍango過敏，幫我寫週報")
    assert [(claim.value, claim.quote) for claim in claims] == [("臺中", "我住在臺中"), ("Ｍango", "對Ｍango過敏")]


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [("I moved from Bath to Leeds", "Bath", "Leeds"), ("我以前住苏州，现在住厦门", "苏州", "厦门")],
)
def test_a_replaced_value_is_in_nothing_believed(read, text, old, new):
    (claim,) = believed(read(text))
    assert (claim.value, claim.change) == (new, True)
    assert old not in claim.quote


@pytest.mark.parametrize(
    ("text", "ended"),
    [
        ("I'm not allergic to eggs anymore", ("allergy", "eggs")),
        ("I quit my job", ("employer", "")),
        ("我不住苏州了", ("home", "苏州")),
        ("我现在不喝咖啡了", ("likes", "喝咖啡")),
    ],
)
def test_withdrawals(read, text, ended):
    assert ended in pairs(claim for claim in read(text) if not claim.holds)


@pytest.mark.parametrize(
    "text", ["I'm allergic to Mondays", "I think I'm allergic to cats", "我对上班过敏", "我是律师。开玩笑的"]
)
def test_jokes_and_hedges_are_not_believed(read, text):
    assert not believed(read(text))


@pytest.mark.parametrize(
    "text",
    [
        "I live in a small flat",
        "We moved to Slack",
        "I'm an amateur photographer",
        "这次出差我住在希尔顿",
        "我是个新手司机",
    ],
)
def test_a_lookalike_does_not_replace_a_home_or_job(read, text):
    assert not {claim.attribute for claim in read(text)} & {"home", "job"}


def test_a_person_named_after_being_brought_up_is_one_person(read):
    assert {claim.about for claim in read("我有个朋友，叫阿杰")} == {Mention("friend", "阿杰")}


def test_a_pronoun_finds_the_person_of_its_gender(read):
    claims = read("My sister visited with my dad. She is a pilot.")
    assert [claim.about for claim in claims if claim.attribute == "job"] == [Mention("sister")]


def test_a_known_name_can_be_a_subject(read):
    (claim,) = [claim for claim in read("朵朵对鸡蛋过敏", known_names={"朵朵"}) if not claim.only_names]
    assert (claim.about, claim.value) == (Mention(name="朵朵"), "鸡蛋")


def test_the_age_of_a_pet_is_not_the_speakers(read):
    assert {claim.attribute for claim in read("我养了只猫，叫元宝，今年三岁")} == {"pets"}


@pytest.mark.parametrize(
    ("text", "on"), [("我下周三有个面试", date(2026, 3, 11)), ("Called mum on Friday", date(2026, 2, 27))]
)
def test_events_carry_their_date(read, text, on):
    assert [claim.on for claim in read(text) if claim.attribute != "relationship"] == [on]


@pytest.mark.parametrize(("answer", "holds"), [("Yes", True), ("Nope", False)])
def test_yes_or_no_settles_what_was_asked(read, answer, holds):
    (claim,) = read(answer, last_reply="Are you vegetarian?")
    assert (claim.attribute, claim.value, claim.quote, claim.holds) == ("diet", "vegetarian", answer, holds)


@pytest.mark.parametrize(
    ("slip", "correction", "right"),
    [("My name is Kara", "Oops, I meant Cara", ("name", "Cara")), ("我住在杭州", "不对，是湖州", ("home", "湖州"))],
)
def test_a_correction_amends_the_last_message(read, slip, correction, right):
    assert pairs(believed(read(correction, just_said=read(slip)))) == {right}


def test_just_kidding_takes_back_the_last_message(read):
    (claim,) = read("just kidding", just_said=read("I'm a pilot"))
    assert (claim.value, claim.holds) == ("pilot", False)


def test_any_mix_of_sentences_gives_quotes_from_the_message(read, resources):
    chance = random.Random(7)
    texts = [text for _, _, text, _ in labelled("unseen.txt")]
    for _ in range(120):
        pieces = [text[chance.randrange(3) :] for text in chance.sample(texts, 3)]
        message = chance.choice(["", " ", "，", ". ", "\r\n"]).join(pieces)
        for claim in read(message, last_reply=chance.choice([None, "你住哪？", "Do you like jazz?"])):
            assert claim.quote
            assert claim.quote in message
            assert claim.value or claim.becomes or not claim.holds
            assert claim.attribute in attributes(resources)


@pytest.mark.parametrize("unit", ["哈", "嗯", "h", "i prefer x, ", "when i ", " "])
def test_long_repetition_does_not_hide_a_fact(read, unit):
    assert ("allergy", "花生") in pairs(read(f"我喜欢{unit * 3000}x。我对花生过敏"))


@pytest.mark.parametrize(("text", "ages"), [("我今年三十四岁", ["34"]), ("我儿子三四岁", []), ("我今年三十四五岁", [])])
def test_a_range_of_years_is_no_age(read, text, ages):
    assert [claim.value for claim in read(text) if claim.attribute == "age"] == ages


@pytest.mark.parametrize("text", ["I am a complete waste of space", "我就是个废物"])
def test_self_abuse_is_no_fact(read, text):
    assert read(text) == []


@pytest.mark.parametrize(
    ("text", "topic"),
    [
        ("I love pasta", "food"),
        ("I go swimming every Tuesday", "sport"),
        ("我有哮喘", "health"),
        ("我打算明年考研", "study"),
    ],
)
def test_a_fact_has_a_topic(read, text, topic):
    assert {claim.topic for claim in read(text)} == {topic}


@pytest.mark.parametrize(("days", "confidence", "home"), [(2, 0.85, "Oslo"), (1, 0.85, "Slack"), (2, 0.95, "Slack")])
def test_what_was_said_on_several_days_yields_only_to_a_sure_reading(mei, misread, days, confidence, home):
    for day in range(days):
        talk(mei, "I live in Oslo", at=later(days=day))
    misread(mei, "we moved to Slack", ("home", "Slack"), at=later(days=5), confidence=confidence)
    assert held(mei, "home") == [home]
