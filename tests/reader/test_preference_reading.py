import pytest

from phrasings import phrasings
from zhiji.errors import InvalidInputError
from zhiji.reader.passage import read_passages
from zhiji.reader.preferences import PreferenceReader, Preferences, parse_preference


@pytest.fixture
def read(encoder, resources):
    return lambda text: PreferenceReader(resources).read(read_passages(encoder, [text])[0])


def describe(preferences):
    lasting = [value or "clear" for value in preferences.lasting.values()]
    return " ".join(sorted(lasting + [f"!{value}" for value in preferences.withdrawn.values()])) or "-"


@pytest.mark.parametrize(("reading", "texts"), phrasings("preferences"))
def test_free_wording_and_near_misses(read, reading, texts):
    assert {text: describe(read(text)) for text in texts} == dict.fromkeys(texts, reading)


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
