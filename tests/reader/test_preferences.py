import pytest

from talking import later, talk
from zhiji.errors import InvalidInputError
from zhiji.reader.preferences import Preferences, parse_preference


@pytest.fixture
def read(reading):
    return lambda text: reading(text).preferences


def test_values_come_under_their_names(read):
    assert read("From now on answer in French, be brief, and no more jokes") == Preferences(
        {"language": "fr", "verbosity": "concise"}, {"tone": "humorous"}
    )


def test_what_is_asked_for_beats_what_a_negation_implies(read):
    assert read("Be professional, don't be casual").lasting == {"tone": "professional"}


def test_a_manner_beside_a_task_lasts_only_when_marked(read):
    assert read("What is a monad? Be concise.") == Preferences()
    assert read("What is a monad? Be concise from now on.").lasting == {"verbosity": "concise"}


def test_a_quoted_request_is_not_the_speakers(read):
    assert read('My boss said "keep your answers short from now on"') == Preferences()


@pytest.mark.parametrize(
    ("name", "value", "parsed"),
    [
        ("style", "CONCISE", ("verbosity", "concise")),
        ("Language", " 中文 ", ("language", "zh")),
        ("language", "zh_TW", ("language", "zh")),
        ("language", "Japanese", ("language", "ja")),
        ("語氣", "幽默", ("tone", "humorous")),
        ("verbosity", "簡潔", ("verbosity", "concise")),
        ("opening", "story", ("opening", "story")),
        ("tone", " ", ("tone", None)),
        ("tone", None, ("tone", None)),
    ],
)
def test_parsing(resources, name, value, parsed):
    assert parse_preference(resources, name, value) == parsed


@pytest.mark.parametrize(
    ("name", "value", "allowed"),
    [("colour", "red", "language, verbosity"), ("tone", "rude", "professional, formal"), ("verbosity", 3, "concise")],
)
def test_a_bad_preference_lists_what_is_allowed(resources, name, value, allowed):
    with pytest.raises(InvalidInputError, match=allowed):
        parse_preference(resources, name, value)


@pytest.mark.parametrize(
    ("text", "words"), [("From now on, no bullet points", "no bullet points"), ("以后别用表情符号", "别用表情符号")]
)
def test_a_wish_in_any_words_is_in_every_later_brief(mei, text, words):
    talk(mei, text)
    assert words in talk(mei, "What is the capital of Peru?", at=later(days=9)).text
