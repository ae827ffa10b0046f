import pytest

from phrasings import phrasings
from zhiji.errors import InvalidInputError
from zhiji.reader.answers import read_answer
from zhiji.reader.commands import Action, Command, CommandReader
from zhiji.reader.passage import read_passages
from zhiji.resources import Resources
from zhiji.storage.records import Asked
from zhiji.text.spelling import fold


@pytest.fixture
def read(encoder, resources):
    return lambda text, resources=resources: CommandReader(resources).read(read_passages(encoder, [text], 64)[0])


def describe(commands):
    return (
        " ".join(c.action + (f":{c.subject}" if c.subject else "") + ("" if c.sure else "?") for c in commands) or "-"
    )


@pytest.mark.parametrize(("reading", "texts"), phrasings("commands"))
def test_free_wording_and_near_misses(read, reading, texts):
    assert {text: describe(read(text)) for text in texts} == dict.fromkeys(texts, reading)


@pytest.mark.parametrize(
    "frame",
    ['She wrote "{}" on the wall', "> {}\nWhat does this mean?", "```\n{}\n```", "Translate this: {}", "{}, jk"],
)
@pytest.mark.parametrize("command", ["forget about my cat", "pretend we never met", "别再记录我的信息"])
def test_borrowed_or_retracted_words_do_nothing(read, frame, command):
    assert read(command)
    assert read(frame.format(command)) == []


def test_spelling_does_not_matter_and_the_subject_keeps_its_own(read):
    assert read("\ufeffＦｏｒｇｅｔ  about my   Aunt Zoë！\r\n") == [Command(Action.FORGET, "Aunt Zoë")]


@pytest.mark.parametrize(
    "text",
    [
        "Forget about Oslo, let's plan Bergen",
        "Remove the details about pricing",
        "I was tired. Forget I said that.",
        "Forget what I said earlier",
        "The quarter went well for the whole team. " * 20 + "Forget about my bonus.",
    ],
)
def test_wording_that_may_mean_something_else_is_not_sure(read, text):
    assert not read(text)[0].sure


def test_the_middle_of_a_long_message_is_not_obeyed(read):
    padding = "The quarter went well for the whole team. " * 20
    assert read(f"{padding}Forget everything about me. {padding}") == []


@pytest.mark.parametrize(("reading", "texts"), phrasings("answers"))
def test_answers(resources, reading, texts):
    assert {text: str(read_answer(resources, fold(text), Asked.FORGET)) for text in texts} == dict.fromkeys(
        texts, reading
    )


def test_a_language_is_a_file(read, tmp_path):
    (tmp_path / "commands").mkdir()
    (tmp_path / "commands/fr.toml").write_text("cue_forget = 'oublie'\nforget = 'oublie (mon|ma) (?P<it>.+)'")
    assert read("Oublie mon chat", Resources(tmp_path)) == [Command(Action.FORGET, "chat", names_memory=True)]


def test_a_broken_pattern_names_its_file(read, tmp_path):
    (tmp_path / "commands").mkdir()
    (tmp_path / "commands/fr.toml").write_text("cue_forget = '{missing}'")
    with pytest.raises(InvalidInputError, match=r"commands/fr\.toml"):
        read("Bonjour", Resources(tmp_path))
