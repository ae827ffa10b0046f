import pytest

from talking import START, Reply, believed, fact_about, file_bytes, later, rows, stored, talk
from zhiji import Message, Request, Zhiji
from zhiji.errors import InvalidInputError, NotLearningError

both_databases = pytest.mark.both_databases


@both_databases
@pytest.mark.parametrize(
    ("steps", "command", "gone", "kept"),
    [
        (
            [
                "I have a rabbit named Clover",
                Reply("How old is Clover?"),
                "Seven",
                "Clover chewed my cable",
                "I live in Oslo",
            ],
            "Please forget about my rabbit",
            ["rabbit", "Clover", "Seven"],
            "Oslo",
        ),
        (["我养了条狗叫豆包", "豆包今天拆家了", "我住在青岛"], "忘記關於狗的事", ["狗", "豆包"], "青岛"),
        (["我前男友叫志远", "志远又来找我了", "我住在青岛"], "把我前男友的事忘掉", ["前男友", "志远"], "青岛"),
        (["I work as a florist at Petal House", "I live in Oslo"], "Forget about my job", ["florist", "Petal"], "Oslo"),
    ],
)
def test_forgetting_follows_names_and_stores_neither_the_request_nor_its_reply(mei, steps, command, gone, kept):
    brief = talk(mei, *steps, command, Reply(f"I have forgotten {gone[1]}."))
    assert brief.message_id is None
    assert [word for word in gone if word in stored(mei)] == []
    assert believed(mei, "home") == [kept]


@both_databases
def test_other_facts_of_a_forgotten_message_stay(mei):
    talk(mei, "I live in Oslo and I'm allergic to sesame")
    forgotten = mei.forget("OSLO")
    assert ([fact.value for fact in forgotten.facts], len(forgotten.messages)) == (["Oslo"], 1)
    assert believed(mei, "allergy") == ["sesame"]
    assert "Oslo" not in stored(mei)


def test_a_word_inside_another_word_is_not_the_subject(mei):
    talk(mei, "我对花生过敏", "我喜欢养花", "The catalogue is late", "My cats are asleep", "I got divorced")
    assert [message.text for message in mei.forget("my divorce").messages] == ["I got divorced"]
    assert [message.text for message in mei.forget("花").messages] == ["我喜欢养花"]
    assert [message.text for message in mei.forget("cat").messages] == ["My cats are asleep"]


def test_a_preview_erases_nothing_and_what_is_only_similar_needs_asking_for(mei):
    talk(mei, "I have a kitten")
    assert mei.forget("kitten", preview=True).messages
    assert mei.forget("小猫").similar == ("I have a kitten",)
    assert "kitten" in stored(mei)
    mei.forget("小猫", similar=True)
    assert "kitten" not in stored(mei)


@pytest.mark.parametrize(("answer", "is_kept"), [("yes", False), ("no", True), ("What time is it?", True)])
def test_a_large_match_is_confirmed_first(mei, answer, is_kept):
    mei.observe([Message("user", f"Day {n} of the divorce paperwork", later(minutes=n - 99)) for n in range(30)])
    assert "Nothing is erased yet" in talk(mei, "Forget about the divorce").text
    assert len(mei.history.messages()) == 30
    talk(mei, Reply("Shall I erase all 30?"), answer, at=later(minutes=1))
    assert ("divorce" in stored(mei)) == is_kept


def test_an_empty_subject_is_refused(mei):
    with pytest.raises(InvalidInputError):
        mei.forget("?!")


@both_databases
def test_resent_history_does_not_bring_it_back_but_retelling_does(mei):
    history = [Message("user", "I live in Oslo", START, id="1"), Message("assistant", "Oslo!", later(minutes=1))]
    mei.observe(history)
    mei.turn("Oslo is cold today", request=Request("r"), at=later(minutes=2))
    mei.forget("Oslo")
    assert mei.observe([*history, Message("user", "i live in  OSLO", START, id="another")]).added == 0
    mei.replied("Oslo often is.", to=mei.turn("Oslo is cold today", request=Request("r")))
    assert "oslo" not in stored(mei).lower()
    mei.turn("I live in Oslo")
    assert believed(mei, "home") == ["Oslo"]


def test_forget_that_takes_the_last_message_only(mei):
    talk(mei, "I live in Oslo", "I love ramen", Reply("Ramen, noted."), "Forget what I just said")
    assert [message.text for message in mei.history.messages()] == ["I live in Oslo"]
    assert believed(mei, "likes") == []


@pytest.mark.parametrize(
    "erase", [lambda user: user.forget("Oslo"), lambda user: user.erase()], ids=["forget", "erase"]
)
def test_no_sealed_copy_is_left_in_the_files(z, mei, store, erase):
    """Whoever has the master key can open any sealed row that is left, so none that was replaced may be."""
    ever = set()
    for n in range(40):
        mei.turn(f"Note {n} about {'Oslo' if n % 2 else 'Lima'} " + "word " * (n * 7 % 50), at=later(minutes=n))
        ever |= {sealed for (sealed,) in rows(z, "SELECT sealed FROM zhiji_records")}
    erase(mei)
    gone = ever - {sealed for (sealed,) in rows(z, "SELECT sealed FROM zhiji_records")}
    on_disk = file_bytes(store)
    assert len(gone) >= 40
    assert not any(sealed[at : at + 16] in on_disk for sealed in gone for at in (0, len(sealed) - 16))


@both_databases
@pytest.mark.parametrize(
    ("steps", "is_kept"),
    [
        (["Erase everything."], False),
        (["“全部清除”"], False),
        (["yes", Reply('Then say "erase everything".'), "erase everything"], False),
        (["yes"], True),
        (["yes", "yes"], True),
        (["erase everything? no"], True),
        (["hold on a moment", "erase everything"], True),
    ],
)
def test_becoming_a_stranger_needs_the_phrase_straight_away(mei, steps, is_kept):
    talk(mei, "I live in Oslo", "Treat me as a stranger", Reply("Erase everything?"), *steps)
    assert ("Oslo" in stored(mei)) == is_kept


@both_databases
def test_erasing_removes_the_person_but_keeps_a_pause(z, mei):
    talk(mei, "I live in Oslo")
    mei.erase()
    assert z.users() == []
    mei.pause()
    mei.erase()
    assert mei.standing().paused


@both_databases
def test_nothing_is_stored_while_paused_but_memory_is_still_used(mei):
    talk(mei, "我对芒果过敏", "先别记录我的信息了", "我是牙医，今天好难过", Reply("牙医很辛苦"))
    assert "芒果" in mei.turn("推荐个甜品", at=later(minutes=9)).text
    assert "牙医" not in stored(mei) and "甜品" not in stored(mei)
    with pytest.raises(NotLearningError, match="paused"):
        mei.observe([Message("user", "我是牙医", START)])
    talk(mei, "恢复记录", "我是牙医", at=later(minutes=10))
    assert believed(mei, "job") == ["牙医"]


def test_a_repeated_request_reruns_no_command(mei):
    mei.turn("Stop remembering things about me", request=Request("r"))
    mei.resume()
    mei.history.clear()
    mei.turn("Stop remembering things about me", request=Request("r"))
    assert mei.standing().learning


@pytest.mark.parametrize(("answer", "homes"), [("yes", ["Lima"]), ("no", [])])
def test_an_operator_can_require_consent(store, answer, homes):
    with Zhiji(store, require_consent=True) as z:
        mei = z.user("mei")
        assert "whether you may remember" in talk(mei, "I live in Oslo", Reply("May I remember Oslo?")).text
        talk(mei, answer, "I live in Lima", at=later(minutes=2))
        assert "Oslo" not in stored(mei)
        assert believed(mei, "home") == homes


@pytest.mark.parametrize(
    ("said", "gone", "kept"),
    [("I'm allergic to kiwi and latex", "kiwi", "latex"), ("我对芒果和青霉素过敏", "青霉素", "芒果")],
)
@pytest.mark.parametrize("action", ["forget", "delete", "set_private"])
def test_one_item_of_a_list_goes_without_the_others(mei, said, gone, kept, action):
    talk(mei, said, "I love hiking, jazz and ramen")
    if action == "forget":
        assert mei.forget(gone).similar == ()
    else:
        getattr(mei.profile, action)(fact_about(mei, gone).id)
    text = mei.turn("Am I allergic to anything?", at=later(days=1)).text
    assert kept in text and gone not in text


def test_deleting_a_short_answer_leaves_the_same_word_elsewhere(mei):
    talk(mei, Reply("Are you vegetarian?"), "Yes", Reply("Shall I go on?"), "Yes")
    mei.profile.delete(fact_about(mei, "vegetarian").id)
    assert [message.text for message in mei.history.messages()][1::2] == ["…", "Yes"]
