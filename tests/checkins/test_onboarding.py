import pytest

from company import exchange, on, opening
from talking import believed, fact_about, sections
from zhiji import Zhiji


def status(user, step):
    return user.completeness().steps[step]


@pytest.mark.parametrize(("hello", "words", "answer"), [("hi", "call you", "Jo"), ("你好", "称呼", "小林")])
def test_the_name_is_asked_at_the_first_idle_moment_and_never_again(store, hello, words, answer):
    with Zhiji(store) as z:
        assert words in exchange(z.user("mei"), hello, on(0, 9))
    with Zhiji(store) as z:
        mei = z.user("mei")
        exchange(mei, answer, on(0, 9.1))
        assert believed(mei, "nickname") == [answer] and mei.completeness().share == 0.2
        assert opening(mei.turn(hello, at=on(0, 12))) is None


@pytest.mark.parametrize(
    "text", ["what is 17 x 23", "帮我写一封请假邮件", "I feel so sad and alone today", "bye for now"]
)
def test_tasks_low_moods_and_goodbyes_bring_no_opening(mei, text):
    assert opening(mei.turn(text, at=on(0, 9))) is None


def test_a_task_is_not_interrupted_until_it_is_wrapped_up(mei):
    exchange(mei, "Write a note to my landlord", on(0, 9))
    assert exchange(mei, "I moved in last week", on(0, 9.1)) is None
    assert "call you" in exchange(mei, "thanks, that's all", on(0, 9.2))


def test_a_task_brief_holds_nothing_about_company(mei):
    exchange(mei, "My name is Mei", on(0, 9), reply="Hello! How is your day?")
    assert set(sections(mei.turn("What is my name?", at=on(0, 9.1)))) == {"guidance", "fact", "episode"}


def test_a_step_counts_as_asked_only_if_the_reply_asked(mei):
    exchange(mei, "hi", on(0, 9), reply="Hello! How can I help?")
    assert status(mei, "name") == "open"
    exchange(mei, "hello", on(0, 10), reply="Hi again. May I ask your name?")
    assert status(mei, "name") == "asked"


def test_a_question_that_the_model_asks_unprompted_counts_too(mei):
    exchange(mei, "Suggest a weekend trip", on(0, 9), reply="Gladly. Do you have any kids?")
    exchange(mei, "That's a bit personal", on(0, 9.1))
    assert status(mei, "has_children") == "declined"


@pytest.mark.parametrize("refusal", ["I'd rather not say", "none of your business", "不想说", "這是隱私"])
def test_a_declined_step_is_dropped_for_good(mei, refusal):
    exchange(mei, "hi", on(0, 9))
    assert "dropped" in sections(mei.turn(refusal, at=on(0, 9.1)))
    assert not any("call you" in (exchange(mei, "hi", on(day, 9)) or "") for day in (10, 100, 400))


def test_a_step_can_be_banned_before_it_is_asked(mei):
    mei.turn("My name is Mei. Never ask me about my health", at=on(0, 8))
    mei.tool_called("add_expense", {"item": "lunch"}, at=on(0, 9))
    assert "health" not in (exchange(mei, "hi", on(0, 10)) or "") and mei.interests.all()[0].banned


def test_a_step_that_is_passed_over_is_tried_once_more(mei):
    asked = [day for day in range(20) if "call you" in (exchange(mei, "hi", on(day, 9)) or "")]
    assert len(asked) == 2 and asked[1] - asked[0] >= 5


def test_each_step_waits_for_its_time(mei):
    exchange(mei, "My name is Mei", on(0, 9))
    assert exchange(mei, "hi", on(0, 11)) is None
    assert "children" in exchange(mei, "hi", on(0, 13))
    exchange(mei, "no", on(0, 13.1))

    mei.tool_called("web_search", {"query": "tide times"}, at=on(0, 14))
    assert exchange(mei, "hi", on(0, 15)) is None
    mei.tool_called("add_expense", {"item": "lunch"}, at=on(0, 16))
    assert "health" in exchange(mei, "hi", on(0, 17))
    exchange(mei, "nothing", on(0, 17.1))

    assert "birthday" in exchange(mei, "I love reading about the zodiac", on(1, 9))
    exchange(mei, "March 5th", on(1, 9.1))
    assert status(mei, "contacts") == "waiting"
    assert "closest" in exchange(mei, "hi", on(7, 10))
    exchange(mei, "my sister Anna", on(7, 10.1))
    assert mei.completeness().share == 1


@pytest.mark.parametrize("text", ["I picked out a gift for Sam", "楼下有人在庆生", "我是天蝎座"])
def test_the_birthday_comes_with_nearby_talk(mei, text):
    assert exchange(mei, text, on(0, 9)) in ("When is your birthday?", "你的生日是哪天？")
    assert not believed(mei, "birthday")


@pytest.mark.parametrize(("hour", "is_asked"), [(20, True), (34, False)])
def test_a_missed_birthday_question_is_an_afterthought_for_a_day(mei, hour, is_asked):
    exchange(mei, "My name is Mei", on(0, 8), reply="Hello.")
    exchange(mei, "I picked out a gift for Sam", on(0, 9), reply="How kind.")
    exchange(mei, "I have no children", on(0, 12), reply="OK.")
    assert ("earlier" in (exchange(mei, "hi", on(0, hour)) or "")) == is_asked


def test_a_question_about_free_time_is_not_one_about_work(mei):
    exchange(mei, "你好", on(0, 9), reply="你周末喜欢做什么？")
    mei.turn("钓鱼", at=on(0, 9.1))
    assert believed(mei, "likes") == ["钓鱼"] and not believed(mei, "job")


def test_a_painful_birthday_is_no_cue(mei):
    mei.turn("I feel so sad and alone, it would have been my mum's birthday today", at=on(0, 9))
    assert mei.completeness(at=on(0, 20)).steps["birthday"] == "waiting"


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Is there anything about your health that I should know?", "no, all good"),
        ("Do you have any health concerns?", "perfectly healthy"),
        ("身体方面有什么需要我留意的吗？", "没有，都挺好"),
        ("我该怎么称呼你？", "挺好的"),
        ("What should I call you?", "all good"),
        ("What do you do for fun?", "can't think of one"),
        ("最近忙什么呢？", "前天参加了一个生日聚餐"),
    ],
)
def test_an_answer_that_gives_no_value_stores_none(mei, question, answer):
    exchange(mei, "hi", on(0, 9), reply=question)
    mei.turn(answer, at=on(0, 9.1))
    assert {fact.attribute for fact in mei.facts()} <= {"event"}


def test_the_brief_lists_what_is_known_and_was_asked(mei):
    exchange(mei, "My name is Mei", on(0, 9), reply="Nice to meet you. Where did you grow up?")
    (covered,) = [part.text for part in mei.turn("I slept well", at=on(0, 9.1)).parts if part.section == "covered"]
    assert "their name" in covered and "Where did you grow up?" in covered


@pytest.fixture
def guessed(mei):
    mei.turn("My name is Mei", at=on(0, 8))
    mei.tool_called("health_log", {"note": "blood pressure 150/95"}, at=on(0, 9))
    return mei


@pytest.mark.parametrize(("answer", "expected"), [("yes please", ["yes"]), ("no", ["no"]), ("yes, but only once", [])])
def test_a_short_answer_settles_a_guess(guessed, answer, expected):
    brief = guessed.turn("hi", at=on(0, 10))
    assert "reminders" in brief.text and "only a guess" in brief.text
    guessed.replied("Hi! Would you like reminders to check your blood pressure?", at=on(0, 10))
    guessed.turn(answer, at=on(0, 10.1))
    assert believed(guessed, "hypertension_risk") == expected


@pytest.mark.parametrize(
    "reply", ["Hi! Shall I tell a joke?", "Do you watch your blood pressure? Or shall I tell a joke?"]
)
def test_a_yes_to_another_question_confirms_nothing(guessed, reply):
    exchange(guessed, "hi", on(0, 10), reply=reply)
    guessed.turn("yes", at=on(0, 10.1))
    assert believed(guessed, "hypertension_risk") == []


def test_a_private_guess_is_not_raised(guessed):
    guessed.profile.set_private(fact_about(guessed, "yes").id)
    assert "pressure" not in guessed.turn("hi", at=on(0, 10)).text


def test_nothing_is_asked_or_noted_while_learning_is_off(mei):
    mei.pause()
    assert exchange(mei, "hi", on(0, 9)) is None
    assert {"raised", "awaited", "engagements"}.isdisjoint(mei.export())


def test_nothing_is_asked_for_three_days_after_a_crisis(mei):
    mei.turn("I want to kill myself", at=on(0, 9))
    assert exchange(mei, "ask me something", on(2, 9)) is None
    assert exchange(mei, "hi", on(3, 10))


def test_steps_are_data(store, tmp_path):
    (tmp_path / "onboarding" / "wording").mkdir(parents=True)
    (tmp_path / "onboarding" / "steps.toml").write_text('[job]\nattributes = ["job"]\n')
    (tmp_path / "onboarding" / "wording" / "en.toml").write_text('job = ["What do you do for a living?"]\n')
    with Zhiji(store, overrides=tmp_path) as z:
        assert exchange(z.user("mei"), "hi", on(0, 9)) == "What do you do for a living?"
        assert z.user("mei").completeness().steps == {"job": "asked"}
