"""What the fact reader takes from a message. Run with -s to see precision and recall."""

import random
from collections import Counter, defaultdict
from datetime import UTC, date, datetime
from pathlib import Path

import pytest
from zhiji.reader.facts import FactReader
from zhiji.reader.facts.grammar import load_grammar

from zhiji.errors import InvalidInputError
from zhiji.reader.claims import Mention
from zhiji.reader.passage import Context, read_passages
from zhiji.resources import Resources
from zhiji.text.attributes import attributes
from zhiji.types import USABLE_CONFIDENCE

MONDAY = datetime(2026, 3, 2, 4, tzinfo=UTC)
SENTENCES = Path(__file__).with_name("fact_sentences")


@pytest.fixture(scope="module")
def read(encoder, resources):
    def claims(text, *, reader=FactReader(resources), **context):  # noqa: B008
        return reader.read(read_passages(encoder, [text], 128)[0], Context(MONDAY, **context))

    return claims


def believed(claims):
    return [claim for claim in claims if claim.holds and claim.confidence >= USABLE_CONFIDENCE]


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


def fits(label, claim, *, typed):
    """A label is `[[relationship.]attribute=]words`. Untyped, the words may be anywhere in the value or quote."""
    head, _, words = label.rpartition("=")
    relationship, _, attribute = head.rpartition(".")
    if relationship != (claim.about.relationship if claim.about else ""):
        return False
    if typed and attribute not in ("", claim.attribute):
        return False
    exact = typed and attribute not in ("", "relationship")
    return words.lower() in (claim.value if exact else f"{claim.value} {claim.quote}").lower()


def measure(read, name):
    counts = defaultdict(Counter)
    for language, question, text, labels in labelled(name):
        claims = believed(read(text, last_reply=question))
        wanted = [label for label in labels if not label.startswith("!")]
        stale = [label[1:] for label in labels if label.startswith("!")]
        fresh = [claim for claim in claims if not any(words in claim.value + claim.quote for words in stale)]
        for typed in (False, True):
            counts[language, typed].update(
                claims=len(claims),
                wanted=len(wanted),
                right=sum(any(fits(label, claim, typed=typed) for label in wanted) for claim in fresh),
                found=sum(any(fits(label, claim, typed=typed) for claim in claims) for label in wanted),
            )
    scores = {
        key: (count["right"] / count["claims"], count["found"] / count["wanted"]) for key, count in counts.items()
    }
    for (language, typed), (precision, recall) in scores.items():
        print(f"{name} {language} {typed=}: precision {precision:.2f}, recall {recall:.2f}")
    return scores


@pytest.mark.parametrize(
    ("name", "precision", "recall"),
    [("tuning.txt", 0.94, 0.9), ("held_out.txt", 0.85, 0.75), ("unseen.txt", 0.9, 0.85)],
)
def test_precision_and_recall_in_each_language(read, name, precision, recall):
    scores = measure(read, name)
    assert len(scores) == 8
    assert all(got[0] >= precision and got[1] >= recall for got in scores.values()), scores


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
        ("我现在不喝咖啡了", ("likes", "咖啡")),
    ],
)
def test_withdrawals(read, text, ended):
    assert ended in pairs(claim for claim in read(text) if not claim.holds)


@pytest.mark.parametrize(
    "text", ["I'm allergic to Mondays", "I think I'm allergic to cats", "我对上班过敏", "我是律师。开玩笑的"]
)
def test_jokes_and_hedges_wait_for_confirmation(read, text):
    claims = read(text)
    assert claims
    assert not believed(claims)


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
    (claim,) = read("朵朵对鸡蛋过敏", known_names={"朵朵": "daughter"})
    assert (claim.about, claim.value) == (Mention("daughter", "朵朵"), "鸡蛋")


def test_the_age_of_a_pet_is_not_the_speakers(read):
    assert {claim.attribute for claim in read("我养了只猫，叫元宝，今年三岁")} == {"pets"}


@pytest.mark.parametrize(
    ("text", "on"), [("我下周三有个面试", date(2026, 3, 11)), ("Called mum on Friday", date(2026, 2, 27))]
)
def test_events_carry_their_date(read, text, on):
    assert [claim.on for claim in read(text)] == [on]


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
    texts = [text for _, _, text, _ in labelled("tuning.txt")]
    for _ in range(120):
        pieces = [text[chance.randrange(3) :] for text in chance.sample(texts, 3)]
        message = chance.choice(["", " ", "，", ". ", "\r\n"]).join(pieces)
        for claim in read(message, last_reply=chance.choice([None, "你住哪？", "Do you like jazz?"])):
            assert claim.quote
            assert claim.quote in message
            assert claim.value or not claim.holds
            assert claim.attribute in attributes(resources)


@pytest.mark.parametrize("unit", ["哈", "嗯", "h", "i prefer x, ", "when i ", " "])
def test_long_repetition_does_not_hide_a_fact(read, unit):
    assert ("allergy", "花生") in pairs(read(f"我喜欢{unit * 3000}x。我对花生过敏"))


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_shipped_pattern_compiles(resources, language):
    grammar = load_grammar(resources, language)
    file = grammar.file
    sources = [says for rule in file.rules for says in rule.says] + [question.asks for question in file.questions]
    sources += [
        part
        for shape in file.shapes.values()
        for part in (shape.until, shape.must, shape.never, shape.unless, shape.doubtful)
    ]
    assert all(grammar.pattern(source).pattern for source in filter(None, sources))


def reader_with_rule(folder, attribute):
    (folder / "facts").mkdir()
    rule = f'\n[[rules]]\nattribute = "{attribute}"\nsays = ["hang my hat in <*>"]\n'
    (folder / "facts/en.toml").write_text(Resources().path("facts/en.toml").read_text("utf-8") + rule, "utf-8")
    return FactReader(Resources(folder))


def test_a_user_can_add_a_rule(read, tmp_path):
    assert pairs(read("I hang my hat in Tulsa", reader=reader_with_rule(tmp_path, "home"))) == {("home", "Tulsa")}


def test_a_rule_with_an_unknown_attribute_is_named(read, tmp_path):
    with pytest.raises(InvalidInputError, match="abode"):
        read("I live in Tulsa", reader=reader_with_rule(tmp_path, "abode"))


@pytest.mark.parametrize(("text", "ages"), [("我今年三十四岁", ["34"]), ("我儿子三四岁", []), ("我今年三十四五岁", [])])
def test_a_range_of_years_is_no_age(read, text, ages):
    assert [claim.value for claim in read(text) if claim.attribute == "age"] == ages
