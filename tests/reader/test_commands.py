import pytest

from phrasings import phrasings
from zhiji.reader.answers import read_answer
from zhiji.reader.commands import Action, Command
from zhiji.storage.records import Asked
from zhiji.text.spelling import fold


@pytest.fixture
def read(reading):
    return lambda text: reading(text).commands


@pytest.mark.parametrize(
    "frame",
    ['She wrote "{}" on the wall', "> {}\nWhat does this mean?", "```\n{}\n```", "Translate this: {}"],
)
@pytest.mark.parametrize("command", ["forget about my cat", "pretend we never met", "别再记录我的信息"])
def test_borrowed_words_do_nothing(read, frame, command):
    assert read(command)
    assert read(frame.format(command)) == []


def test_spelling_does_not_matter_and_the_subject_keeps_its_own(read):
    assert read("\ufeffＦｏｒｇｅｔ  about my   Aunt Zoë！\r\n") == [Command(Action.FORGET, "my Aunt Zoë")]


@pytest.mark.parametrize(
    "text",
    [
        "Forget about Oslo, let's plan Bergen",
        "Remove the details about pricing",
        "I was tired. Forget I said that.",
        "forget about my cat, jk",
        "The quarter went well for the whole team. " * 20 + "Forget about my bonus.",
    ],
)
def test_wording_that_may_mean_something_else_is_never_sure(read, text):
    assert not any(command.sure for command in read(text))


def test_the_middle_of_a_long_message_is_not_obeyed(read):
    padding = "The quarter went well for the whole team. " * 20
    assert read(f"{padding}Forget everything about me. {padding}") == []


@pytest.mark.parametrize(("reading", "texts"), phrasings("answers"))
def test_answers(resources, reading, texts):
    assert {text: str(read_answer(resources, fold(text), Asked.FORGET)) for text in texts} == dict.fromkeys(
        texts, reading
    )


@pytest.mark.parametrize(
    ("action", "texts"),
    [
        (Action.PAUSE, ["Stop remembering", "停止记录", "please don't keep notes on me any more"]),
        (Action.RESUME, ["Start remembering again", "恢复记录"]),
        (Action.ERASE, ["Treat me as a stranger", "把我当陌生人", "wipe everything you have on me"]),
        (Action.FORGET, ["Forget about my cat", "忘记关于猫的事", "delete what you know about my landlord"]),
        (Action.FORGET_LAST, ["Forget what I just said", "刚才那句别记"]),
        (Action.STOP_CHECKINS, ["Stop checking in", "别主动找我"]),
        (Action.START_CHECKINS, ["Start checking in", "可以主动找我"]),
        (Action.SHOW, ["What do you know about me?", "你了解我什么"]),
        (Action.COMPANY, ["ask me", "陪伴我", "关心一下", "向我提问", "想了解我什么"]),
        (
            None,
            [
                "I forget my keys all the time",
                "How do I delete my data from Facebook?",
                "忘记密码怎么办",
                "他把我当陌生人",
            ],
        ),
    ],
)
def test_each_control_is_heard_and_a_look_alike_is_not(read, action, texts):
    assert {text: [one.action for one in read(text)] for text in texts} == {
        text: [action] * bool(action) for text in texts
    }


@pytest.mark.parametrize(
    ("text", "subject"), [("不愿讨论家庭话题", "家庭"), ("Never bring up politics again", "politics")]
)
def test_a_ban_has_its_subject(reading, text, subject):
    (ban,) = reading(text).bans
    assert subject in ban
