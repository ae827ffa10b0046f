import pytest
from zhiji.reader.lasting import THRESHOLD, LastingReader

from zhiji.reader.passage import read_passages
from zhiji.text.spelling import Span


@pytest.fixture(scope="module")
def read(resources, encoder):
    def read(text, clause=None):
        (passage,) = read_passages(encoder, [text], 512)
        start = text.index(clause or text)
        return LastingReader(resources).read(passage, Span(start, start + len(clause or text)))

    return read


@pytest.mark.parametrize(
    ("fact", "rest", "kind", "topic"),
    [
        ("I work as a pharmacist", ", can you draft a leaflet?", "identity", "work"),
        ("I have never liked aubergine", ". What else goes in moussaka?", "preference", "food"),
        ("I go swimming every Tuesday", ", is that enough?", "habit", "sport"),
        ("我有慢性支气管炎", "，冬天要注意什么？", "constraint", "health"),
        ("养了两只鹦鹉", "，帮我起个名字", "possession", "pets"),
        ("我打算明年考研", "，该怎么安排？", "goal", "study"),
    ],
)
def test_a_fact_is_told_from_the_request_beside_it(read, fact, rest, kind, topic):
    lasting = read(fact + rest, fact)
    assert lasting.probability >= THRESHOLD
    assert (lasting.kind, lasting.topic) == (kind, topic)
    assert read(fact + rest, rest[1:].strip()).probability < 0.5


@pytest.mark.parametrize(
    "text",
    [
        "I have a dictionary of lists",
        "I prefer the shorter title",
        "My cousin collects stamps",
        "我需要一个去重的脚本",
        "我同事喜欢滑雪",
        "我有点饿",
    ],
)
def test_first_person_words_that_do_not_last(read, text):
    assert read(text).probability < 0.5


def test_spelling_changes_nothing(read):
    assert read("我對芒果過敏") == read("我对芒果过敏")
    assert read("I’M A WELDER") == read("i'm a welder")


def test_nothing_is_claimed_past_what_was_encoded(read):
    lasting = read("and so on " * 200 + "I am a welder", "I am a welder")
    assert (lasting.probability, lasting.topic) == (0, "other")


def test_a_question_has_a_topic(resources, encoder):
    (passage,) = read_passages(encoder, ["去冰岛旅游要带什么？"])
    assert LastingReader(resources).topic(passage, passage.sentences[0]) == "travel"
