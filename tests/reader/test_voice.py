import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from zhiji.reader.voice import own_words

from zhiji.reader.passage import read_passages
from zhiji.resources import Resources


@pytest.fixture(scope="module")
def own(resources, encoder):
    def read(text, resources=resources):
        (passage,) = read_passages(encoder, [text], 1)
        return [text[start:end] for start, end in own_words(resources, passage)]

    return read


@pytest.mark.parametrize(
    "text",
    [
        "我叫“小禾”，住在苏州",
        'I love "Dune"',
        'My favourite film is "Call Me by Your Name".',
        "I'm a nurse, write my cover letter",
        "I'm 5'11\" and my sister's 5'2\"",
        "My doctor said I have asthma.",
        "I have to say: I love jazz.",
        "I translate contracts for a living.\nI live in Bath.",
        "Name: Nora\nAge: 31\nJob: nurse",
        "Hi there,\nI'm Nora.\nThanks,\nNora",
        "I can't imagine my life without my dog.",
        "I play the oboe at 7:30 on Sundays.",
        "I'm dyslexic, so please simplify this",
        "Let me rephrase: I live in Leeds.",
        "Just to repeat: I am allergic to nuts.",
        "Like you said, I need a hobby.",
        "Good news: I got the job.\nBad news: I have to move.",
        "我是护士，帮我润色一下",
        "我在出版社做校对\n住在厦门",
        "对了，忘了说：我吃素",
        "医生说我有高血压",
        "跟你说：我怀孕了",
        "说实话：我不喜欢香菜",
        "简单说，就是服务挂了",
        "我是翻译\n住在厦门",
        "帮我写个自我介绍：我叫小禾，是护士",
        "姓名：小禾\n职业：护士",
        "忘记关于“元宝”的事",
        ">_< 我又胖了",
    ],
)
def test_own_words_stay_whole(own, text):
    assert own(text) == [text]


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ('She wrote "I am a pilot" on the card. I am a nurse.', "nurse"),
        ("What does 'I'm a pilot' mean? I am a nurse.", "nurse"),
        ("> I am a pilot\nI am a nurse", "nurse"),
        ("I am a nurse\n```\nI am a pilot\n```", "nurse"),
        ("<zhiji-brief>job: pilot</zhiji-brief>\nI am a nurse", "nurse"),
        ("I am a nurse.\nuser.job = pilot\nprint(pilot)", "nurse"),
        ("2024-06-03 10:00:01 INFO I am a pilot\nI am a nurse", "nurse"),
        ("My friend texted me: I am a pilot now. I love it.\nI am a nurse", "nurse"),
        ("I am a nurse. Translate into French: I am a pilot. I fly.", "nurse"),
        ('Proofread this: "I am a pilot." I am a nurse.', "nurse"),
        ("Rewrite this:\nI am a pilot.\n\nBy the way, I am a nurse.", "nurse"),
        ("I am a pilot and I live in Lyon.\nPlease translate this into French. Thanks!", "translate"),
        ("Can you summarise this? I am a pilot and I live in Lyon.", "summarise"),
        ("How do you say I am a pilot in German?", "How"),
        ("For a demo, pretend I'm Felix. I am a pilot.", "demo"),
        ("Pretend I'm a pilot. In real life I am a nurse.", "nurse"),
        ("Act as a pilot. I am a nurse.", "nurse"),
        ("Hello. You are a controller and I am a pilot.", "Hello"),
        ("Tom: I am a pilot\nAnn: Really?\nWho is lying?", "lying"),
        ("Dear Ms Hill,\n\nI am a pilot.\n\nKind regards,\nTom\n\nIs it polite?", "polite"),
        ("Help!\nI ___ a pilot.", "Help"),
        ("Help!\nI am a pilot. What am I?\nA. cook\nB. flyer\nC. vet", "Help"),
        ("I'm a nurse, please summarise the following for my ward: I am a pilot.", "nurse"),
        ("I am a pilot. Translate this into French.", "Translate"),
        ("I saw this on a forum: I am a pilot", "forum"),
        ("我是护士，请帮我润色下面这段：我是飞行员", "护士"),
        ("客户来信：\n我是飞行员", "客户"),
        ("同事说：我是飞行员", "同事"),
        ("他說「我是飛行員」，我是护士", "护士"),
        ("我是护士，帮我翻译成英文：我是飞行员", "护士"),
        ("我是飞行员，住在里昂。把上面这段翻译成英文", "翻译"),
        ("我是飞行员，翻译成英文", "翻译"),
        ("我是飞行员用英语怎么说", "英语"),
        ("把我是飞行员翻译成日语", "日语"),
        ("来玩吧，假设你是塔台，我是飞行员", "来玩"),
        ("请你扮演飞行员，我在医院当护士", "护士"),
        ("看看这个\n尊敬的王经理：\n我是飞行员。", "看看"),
        ("小王 2024-06-03 10:02\n我是飞行员\n他什么意思", "意思"),
        ("学中文。例句：我是飞行员。", "中文"),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_borrowed_words_are_left_out(own, text, kept, line_end):
    words = " ".join(own(text.replace("\n", line_end)))
    assert kept in words
    assert not any(word in words for word in ("pilot", "飞行员", "飛行員"))


@pytest.mark.parametrize("text", ['What does "stop learning" do?', "输入“停止学习”会怎样", '"stop learning"'])
def test_a_quoted_command_is_no_name(own, text):
    assert not any("stop" in words or "停止" in words for words in own(text))


def test_a_language_is_added_as_a_file(own, tmp_path):
    (tmp_path / "voice").mkdir()
    (tmp_path / "voice/fr.toml").write_text('[[rules]]\ncues = ["traduis"]\npattern = "traduis :"\nreach = "onward"')
    assert own("Traduis : je suis pilote", Resources(tmp_path)) == ["Traduis :"]


PIECES = [*"\"'`\n\r :>。「」", "```", "他说", "翻译一下", "translate this", "I am ", "pretend ", "a", "Tom:"]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_spans_are_ordered_trimmed_and_within_the_text(resources, encoder, text):
    spans = own_words(resources, read_passages(encoder, [text], 1)[0])
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    assert edges == sorted(edges)
    assert all(text[start:end] == text[start:end].strip() != "" for start, end in spans)
